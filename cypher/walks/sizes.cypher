// The number of transactions of each vertex in $handles that is still there.
UNWIND range(0, size($handles) - 1) AS row
MATCH (n) WHERE elementId(n) = $ids[row] AND {{vertex}} AND {{handle}} = $handles[row]
RETURN collect(row) AS rows, collect({{size}}) AS sizes
