// Delete the job $id of a call, if it is still held under $lease.
MATCH (job:TspmgJob) WHERE elementId(job) = $id AND job.lease = $lease
DETACH DELETE job
