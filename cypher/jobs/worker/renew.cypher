// Lock the job $id, prolong its $lease by $milliseconds and add $report to it. No row means that the lease is lost.
MATCH (job:TspmgJob) WHERE elementId(job) = $id
SET job._lock = true REMOVE job._lock
WITH job WHERE job.lease = $lease AND job.status = 'running'
SET job += $report, job.leaseUntil = datetime.realtime() + duration({milliseconds: $milliseconds})
RETURN coalesce(job.cancel <> false, false) AS cancel
