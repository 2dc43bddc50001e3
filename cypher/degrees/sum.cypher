// Store the entries for one more hop of the nodes with the element ids $ids: the node's entry for 0 hops, times the
// sum of its distinct out-neighbours' entries for one hop less, each times the weight of its edge.
UNWIND $ids AS id
MATCH (n) WHERE elementId(n) = id AND {{vertex}}
CALL (n) {
  MATCH (n){{edge}}(m:{{labels}}) WHERE m <> n
  {{each_neighbour}}
  RETURN sum(weight * m.{{previous}}) AS onward
}
WITH n, coalesce(n.{{own}}, 0.0) * onward AS entry
FOREACH (_ IN CASE WHEN n.{{table}} = entry THEN [] ELSE [1] END | SET n.{{table}} = entry)
RETURN sum(entry) AS total
