// The patterns that a job found, best first. Unless `exact`, the figures are estimates.
MATCH (:TspmgJob {name: 'topics'})-[:PRODUCED]->(run:TspmgRun)-[:FOUND]->(pattern:TspmgPattern)
RETURN pattern.rank AS rank, pattern.text AS text, pattern.support AS support, pattern.frequency AS frequency,
       pattern.lift AS lift, run.exact AS exact
ORDER BY rank;
