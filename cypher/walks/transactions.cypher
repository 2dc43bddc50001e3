// Of each vertex in $handles that is still there, the transactions at its $places, as far as it still has them.
UNWIND range(0, size($handles) - 1) AS row
MATCH (n) WHERE elementId(n) = $ids[row] AND n:{{labels}} AND {{handle}} = $handles[row]
WITH row, {{transactions}} AS own
RETURN collect(row) AS rows, collect([place IN $places[row] WHERE place < size(own) | own[place]]) AS transactions
