// Create the edges that are absent. Each of $rows is a source's element id and key, and the stretch of $ids and $keys
// that holds its targets. Ids are quicker than the index, and the keys make sure that no id has gone to another node.
UNWIND $rows AS row
MATCH (source) WHERE elementId(source) = row[0] AND source.{{key}} = row[1]
// Looking through a short list is quickest, but at a hub it would take quadratic time.
WITH source, row,
     CASE WHEN COUNT { (source)-[:{{type}}]->() } < 200 THEN [(source)-[:{{type}}]->(end) | elementId(end)] END AS joined
UNWIND range(row[2], row[3] - 1) AS at
MATCH (target) WHERE elementId(target) = $ids[at] AND target.{{key}} = $keys[at]
WITH source, target, $ids[at] IN joined AS listed
WHERE NOT CASE WHEN listed IS NULL THEN EXISTS { (source)-[:{{type}}]->(target) } ELSE listed END
CREATE (source)-[:{{type}}]->(target)
