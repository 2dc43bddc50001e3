// The properties of the run $name.
MATCH (run:TspmgRun {name: $name})
RETURN properties(run) AS run
