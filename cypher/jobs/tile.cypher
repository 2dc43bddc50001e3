// The current rows of a job, for a dashboard. `movement` is the places that a row has risen since the run before, and
// null if it is new. Unless `exact`, the figures are estimates.
// The first two lines find one whole run even during a refresh. Give `run` no label there.
MATCH (:TspmgJob {name: 'topics'})-[:PRODUCED|KEEPS]->(run)
WITH run ORDER BY run.written DESC LIMIT 1
MATCH (run)-[:FOUND]->(pattern)
RETURN pattern.rank AS rank, pattern.text AS text, pattern.frequency AS frequency, pattern.lift AS lift,
       pattern.previousRank - pattern.rank AS movement, pattern.firstSeen AS firstSeen,
       run.exact AS exact, run.readAt AS readAt
ORDER BY rank;
