// What a job's last turn changed: the rows that are new, and those that are gone. A first run has neither.
// A row that is gone has only left the list. `compare` tells whether it has really become rarer.
MATCH (:TspmgJob {name: 'topics'})-[:PRODUCED|KEEPS]->(run)
WITH run ORDER BY run.written DESC LIMIT 1
RETURN COLLECT {
         MATCH (run)-[:FOUND]->(pattern) WHERE run.gone IS NOT NULL AND pattern.previousRank IS NULL
         RETURN pattern.text ORDER BY pattern.rank
       } AS new,
       coalesce(run.gone, []) AS gone, run.readAt AS readAt;
