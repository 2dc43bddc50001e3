// The patterns of every run that hold an item, and the positions at which it stands (0 is the start of the path).
WITH 'sampling' AS item
MATCH (run:TspmgRun)-[:FOUND]->(p:TspmgPattern)-[has:HAS_ITEM]->(:TspmgItem {name: item})
WITH run, p, has ORDER BY has.position
RETURN run.name AS run, p.rank AS rank, p.text AS pattern, collect(has.position) AS positions,
       p.frequency AS frequency, run.exact AS exact
ORDER BY run, rank
