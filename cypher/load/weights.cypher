// Give the edges their weights. $rows, $ids and $keys are as for creating them, and $weights is parallel to $ids.
// A view adds up parallel relationships, so the first of them gets the weight and the others 0.
UNWIND $rows AS row
MATCH (source) WHERE elementId(source) = row[0] AND source.{{key}} = row[1]
UNWIND range(row[2], row[3] - 1) AS at
MATCH (target) WHERE elementId(target) = $ids[at] AND target.{{key}} = $keys[at]
WITH $weights[at] AS weight, COLLECT { MATCH (source)-[r:{{type}}]->(target) RETURN r } AS joining
WHERE NOT coalesce(reduce(sum = 0.0, r IN joining | sum + {{stored}}) = weight, false)
UNWIND range(0, size(joining) - 1) AS place
WITH joining[place] AS r, CASE place WHEN 0 THEN weight ELSE 0 END AS weight
SET r.weight = weight
