// The nodes with the element ids $ids, as one record of parallel lists. `rows` are places in $ids, and `owners` and
// `sources` are places in `rows`. A node's key, transactions and edges are read together, and edges name keys.
CALL () {
  UNWIND range(0, size($ids) - 1) AS row
  MATCH (n) WHERE elementId(n) = $ids[row] AND {{vertex}}
  RETURN collect(n) AS nodes, collect(row) AS rows, collect({{key}}) AS keys
}
CALL (nodes) {
  UNWIND range(0, size(nodes) - 1) AS owner
  WITH owner, nodes[owner] AS n
  {{holders}}
  RETURN collect(owner) AS owners, {{values}} AS values, {{extras}} AS extras
}
CALL (nodes) {
  UNWIND range(0, size(nodes) - 1) AS source
  WITH source, nodes[source] AS n
  {{edges}}
  RETURN collect(source) AS sources, collect({{target}}) AS targets, collect({{weight}}) AS weights
}
RETURN rows, keys, owners, values, extras, sources, targets, weights
