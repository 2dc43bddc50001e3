// Of each vertex in $handles that is still there, the transactions at its $places, as far as it still has them.
UNWIND range(0, size($handles) - 1) AS row
MATCH (n) WHERE elementId(n) = $ids[row] AND {{vertex}} AND {{handle}} = $handles[row]
WITH row, n, {{held}} AS held
WITH row, n, held, [place IN $places[row] WHERE place < size(held)] AS places
RETURN collect(row) AS rows, {{columns}} AS columns
