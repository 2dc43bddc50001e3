// The properties of the run $name, without its time, which is no part of the result.
MATCH (run:TspmgRun {name: $name})
RETURN run {.*, written: null} AS run
