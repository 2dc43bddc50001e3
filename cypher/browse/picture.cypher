// A run's best patterns with their items, for the graph view. Caption TspmgPattern by `text`, and HAS_ITEM by `position`.
WITH 'topics' AS name, 15 AS rows
MATCH (:TspmgRun {name: name})-[:FOUND]->(p:TspmgPattern)
WHERE p.rank <= rows
MATCH link = (p)-[:HAS_ITEM]->(:TspmgItem)
RETURN link
