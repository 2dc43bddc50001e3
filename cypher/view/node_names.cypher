// For the nodes with the element ids $ids, their places there and their names. $keys maps a label to its key property.
// A name is a label with the node's key, or else with its element id.
UNWIND range(0, size($ids) - 1) AS row
MATCH (n) WHERE elementId(n) = $ids[row]
WITH row, n, [label IN labels(n) WHERE $keys[label] IS NOT NULL | label + ':' + toStringOrNull(n[$keys[label]])] AS keyed
RETURN collect(row) AS rows,
  collect(coalesce([name IN keyed WHERE name IS NOT NULL][0], labels(n)[0] + ':' + $ids[row], $ids[row])) AS names
