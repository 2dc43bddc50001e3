// A row if a run $name exists that the job $id did not write. A link alone proves nothing, as a job's author can
// create one, and neither does an id alone, as ids are reused.
MATCH (run:TspmgRun {name: $name})
WHERE NOT EXISTS { (job:TspmgJob)-[:PRODUCED]->(run) WHERE elementId(job) = $id AND run.job = $id }
RETURN true AS foreign
