// The properties of the patterns of the run $name. They are not sorted, so the server need not hold them.
MATCH (:TspmgRun {name: $name})-[:FOUND]->(pattern:TspmgPattern)
RETURN properties(pattern) AS pattern
