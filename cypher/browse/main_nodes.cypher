// The nodes that stand behind the most patterns of a linked run. One with large shares in many rows is a hub, and
// those rows may say more about it than about the graph.
WITH 'topics' AS name
MATCH (:TspmgRun {name: name})-[:FOUND]->(p:TspmgPattern)-[link:CARRIED_BY]->(node)
RETURN node, count(DISTINCT p) AS patterns, max(link.share) AS largestShare, min(p.rank) AS bestRank
ORDER BY patterns DESC, largestShare DESC
LIMIT 25
