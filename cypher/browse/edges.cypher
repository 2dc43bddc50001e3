// Your own edges between the nodes that carry one pattern of a linked run, for the graph view. Put your view's hop in
// the line that starts with `MATCH hop`, such as (a)-[:PROVIDED]->()-[:ANSWERED]->()<-[:ASKED]-(b).
WITH 'topics' AS name, 1 AS rank
MATCH (:TspmgRun {name: name})-[:FOUND]->(p:TspmgPattern {rank: rank})-[here:CARRIED_BY]->(a)
MATCH hop = (a)-[:CITES]->(b)
MATCH (p)-[there:CARRIED_BY {position: here.position + 1}]->(b)
WHERE a <> b
RETURN hop
ORDER BY here.share * there.share DESC
LIMIT 50
