// Which item follows which in a run's patterns: in how many of them, and the best rank among those.
WITH 'topics' AS name
MATCH (:TspmgRun {name: name})-[:FOUND]->(p:TspmgPattern)
MATCH (p)-[here:HAS_ITEM]->(item:TspmgItem)
MATCH (p)-[:HAS_ITEM {position: here.position + 1}]->(following:TspmgItem)
RETURN item.name AS item, following.name AS following, count(DISTINCT p) AS patterns, min(p.rank) AS bestRank
ORDER BY patterns DESC, bestRank, item, following
