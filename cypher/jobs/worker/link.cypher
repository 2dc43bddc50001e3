// Make the run $name the one run of the job $id.
MATCH (job:TspmgJob), (run:TspmgRun {name: $name}) WHERE elementId(job) = $id
CALL (job) { MATCH (job)-[earlier:PRODUCED]->(:TspmgRun) DELETE earlier }
CREATE (job)-[:PRODUCED]->(run)
SET run.job = $id
