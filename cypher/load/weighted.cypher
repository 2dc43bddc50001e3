// The edges that have a weight already, and that start at a node whose key is among $keys. The weights of parallel
// relationships add up. One that is not a number makes the sum NaN.
MATCH (n:{{label}}) WHERE {{among}}
CALL (n) {
  MATCH (n)-[r:{{type}}]->(m:{{label}}) WHERE r.weight IS NOT NULL AND m.{{key}} IS NOT NULL
  RETURN m, sum(coalesce({{stored}}, 0.0 / 0.0)) AS weight
}
RETURN collect(n.{{key}}) AS sources, collect(m.{{key}}) AS targets, collect(weight) AS weights
