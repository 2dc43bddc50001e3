// One step from each of the nodes with the element ids $ids, as parallel lists with an entry for each relationship.
// The last two lists are empty unless they are needed.
UNWIND range(0, size($ids) - 1) AS row
MATCH (n) WHERE elementId(n) = $ids[row]
CALL (n) { MATCH (n){{step}} RETURN r, m }
RETURN collect(row) AS rows, collect(elementId(m)) AS targets,
  collect({{relationship}}) AS relationships, collect({{weight}}) AS weights
