// Give up the $lease on the job $id, and add $report to it. Unless its status is then queued, it has ended.
// A standing job is due again in $interval seconds, unless it has been cancelled, be it at the last moment.
MATCH (job:TspmgJob) WHERE elementId(job) = $id
SET job._lock = true REMOVE job._lock
WITH job WHERE job.lease = $lease AND job.status = 'running'
SET job += $report
REMOVE job.lease, job.leaseUntil
WITH job WHERE job.status <> 'queued'
WITH job, datetime.realtime() AS now,
     CASE WHEN $interval IS NOT NULL AND job.cancel <> false THEN 'cancelled' ELSE job.status END AS status
SET job.status = status, job.finishedAt = now,
    job.nextAt = CASE WHEN $interval IS NOT NULL AND status <> 'cancelled' THEN now + duration({seconds: $interval}) END
REMOVE job.queuedAt, job.cancel
