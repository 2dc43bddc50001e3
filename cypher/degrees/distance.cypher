// Store the paper's Equation 1 for the nodes with the element ids $ids: the number of vertices at distance exactly
// `hops`, but at least 1 if a walk of that many hops starts at the node. The planner makes this a breadth-first search.
// Only final values are written, because another run may be sampling from the same table.
UNWIND $ids AS id
MATCH (n) WHERE elementId(n) = id AND {{vertex}}
CALL (n) {
  MATCH path = (n){{edges}}(m) WHERE {{inside}}
  WITH m, min(length(path)) AS distance WHERE distance = {{hops}}
  RETURN count(*) AS layer
}
WITH n, coalesce(n.{{own}}, 0.0) * CASE
  WHEN layer > 0 THEN layer
  WHEN EXISTS { (n){{edge}}(m:{{labels}}) WHERE m <> n AND m.{{previous}} > 0 } THEN 1
  ELSE 0
END AS entry
FOREACH (_ IN CASE WHEN n.{{table}} = entry THEN [] ELSE [1] END | SET n.{{table}} = entry)
RETURN sum(entry) AS total
