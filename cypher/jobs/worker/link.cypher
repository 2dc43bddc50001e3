// Mark the run $name as written by a job, and make it the one run of the job $id. A call's job is about to go.
// A standing job, which has an $interval, also keeps the run, and will until the turn after it is replaced.
MATCH (job:TspmgJob), (run:TspmgRun {name: $name}) WHERE elementId(job) = $id
SET run.job = true
WITH job, run WHERE job.call IS NULL
CALL (job) { MATCH (job)-[earlier:PRODUCED]->(:TspmgRun) DELETE earlier }
CREATE (job)-[:PRODUCED]->(run)
WITH job, run WHERE $interval IS NOT NULL
CREATE (job)-[:KEEPS]->(run)
