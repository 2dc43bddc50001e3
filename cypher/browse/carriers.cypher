// The nodes that carry one pattern of a linked run, as a table. A share is the part of the pattern's support that has
// the node at that position, so the shares of a position sum to 1 unless `top` has cut the list.
WITH 'topics' AS name, 1 AS rank
MATCH (:TspmgRun {name: name})-[:FOUND]->(p:TspmgPattern {rank: rank})-[link:CARRIED_BY]->(node)
RETURN p.text AS pattern, link.position AS position, link.share AS share, node
ORDER BY position, share DESC
