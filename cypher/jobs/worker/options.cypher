// The properties of the job $id, if it is still held under $lease.
MATCH (job:TspmgJob) WHERE elementId(job) = $id AND job.lease = $lease
RETURN properties(job) AS properties
