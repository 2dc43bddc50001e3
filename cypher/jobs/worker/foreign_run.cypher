// A row if a run $name exists that the job $id may not replace: no job wrote it, or another one still has it.
MATCH (run:TspmgRun {name: $name})
WHERE run.job IS NULL OR EXISTS { (other:TspmgJob)-[:PRODUCED]->(run) WHERE elementId(other) <> $id }
RETURN run.job IS NULL AS byHand
