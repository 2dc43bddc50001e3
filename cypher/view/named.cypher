// The vertices whose keys are in the map $keys, each as its name there, its element id and its key. It is sought by its
// element id among $names, and by each label's key among $values.
CALL () {
  UNWIND $names AS id MATCH (n) WHERE elementId(n) = id RETURN n
  {{seeks}}
}
WITH n, $keys[{{key}}] AS name WHERE name IS NOT NULL AND {{vertex}}
RETURN collect([name, elementId(n), {{key}}]) AS found
