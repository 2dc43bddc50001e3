// For each vertex in $handles, the distinct out-neighbours at which a walk can go on, with their entries.
// A handle is a key, a space and an element id. Ids are reused, so a node counts only if its whole handle matches.
UNWIND range(0, size($handles) - 1) AS row
MATCH (n) WHERE elementId(n) = $ids[row] AND n:{{labels}} AND {{handle}} = $handles[row]
CALL (n) {
  MATCH (n){{edge}}(m:{{labels}}) WHERE m <> n
  WITH DISTINCT m
  WITH m, m.{{table}} AS entry WHERE entry > 0
  RETURN collect({{neighbour}}) AS handles, collect(entry) AS entries
}
RETURN collect(row) AS rows, collect(handles) AS handles, collect(entries) AS entries
