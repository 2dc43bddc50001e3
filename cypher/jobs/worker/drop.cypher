// Delete the job $id of a call, if it is still held under $lease.
MATCH (job:TspmgJob) WHERE elementId(job) = $id AND job.lease = $lease AND size(labels(job)) = 1
DETACH DELETE job
