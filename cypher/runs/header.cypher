// The properties of the run $name, without its times, which are no part of the result.
MATCH (run:TspmgRun {name: $name}) WHERE size(labels(run)) = 1 OR run.writeId IS NOT NULL
RETURN run {.*, written: null, readAt: null} AS run
