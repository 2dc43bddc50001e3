// Find or create the run $name, and hold its lock until the transaction ends.
MERGE (run:TspmgRun {name: $name})
SET run._lock = true REMOVE run._lock
RETURN size(keys(run)) > 1 AS existed, run.formatVersion AS formatVersion
