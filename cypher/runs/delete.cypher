// Delete the run $name, once it has been emptied.
MATCH (run:TspmgRun {name: $name})
DETACH DELETE run
