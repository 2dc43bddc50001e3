// Find or create the run $name, and hold its lock until the transaction ends.
// Users may add labels to a run. A node with another label that was never written as a run is theirs.
MERGE (run:TspmgRun {name: $name})
SET run._lock = true REMOVE run._lock
RETURN size(keys(run)) > 1 AS existed, run.formatVersion AS formatVersion,
       size(labels(run)) = 1 OR run.writeId IS NOT NULL AS ours
