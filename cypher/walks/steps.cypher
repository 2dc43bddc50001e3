// The out-neighbours of the vertices in $handles at which a walk can go on, with their entries, as parallel lists.
// A handle is a key, a space and an element id. Ids are reused, so a node counts only if its whole handle matches.
// A repeated edge is listed again, with the weight of that relationship: the client joins them more cheaply.
UNWIND range(0, size($handles) - 1) AS row
MATCH (n) WHERE elementId(n) = $ids[row] AND {{vertex}} AND {{handle}} = $handles[row]
CALL (n) { MATCH (n){{edge}}(m:{{labels}}) WHERE m <> n RETURN m, {{weight}} AS weight }
WITH row, m, weight, m.{{table}} AS entry WHERE entry > 0
RETURN collect(row) AS rows, collect({{neighbour}}) AS handles, collect(entry) AS entries, collect(weight) AS weights
