// The properties of the patterns of the run $name.
MATCH (:TspmgRun {name: $name})-[:FOUND]->(pattern:TspmgPattern)
RETURN properties(pattern) AS pattern ORDER BY pattern.row
