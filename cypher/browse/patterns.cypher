// A run's patterns as a table. Put your run's name in the first line.
WITH 'topics' AS name
MATCH (run:TspmgRun {name: name})-[:FOUND]->(p:TspmgPattern)
RETURN p.rank AS rank, p.text AS pattern, p.support AS support, p.frequency AS frequency,
       p.low AS low, p.high AS high, p.lift AS lift, run.exact AS exact
ORDER BY rank
