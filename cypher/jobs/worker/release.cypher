// Give up the $lease on the job $id, and add $report to it. Unless its status is then queued, it has ended.
MATCH (job:TspmgJob) WHERE elementId(job) = $id
SET job._lock = true REMOVE job._lock
WITH job WHERE job.lease = $lease AND job.status = 'running'
SET job += $report
REMOVE job.lease, job.leaseUntil
WITH job WHERE job.status <> 'queued'
SET job.finishedAt = datetime.realtime()
REMOVE job.queuedAt, job.cancel
