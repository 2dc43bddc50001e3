// An expression: the step that `job` needs next, or null. Its author may have put any value in any property.
// A node with a second label is somebody's data, and is left alone. A standing job that has failed with no `nextAt`
// has an `every` that was refused.
CASE
  WHEN size(labels(job)) > 1 THEN null
  WHEN job.every IS NOT NULL AND (job.status = 'done' OR job.status = 'failed' AND job.nextAt IS NOT NULL)
    THEN CASE WHEN job.cancel <> false THEN 'cancel' WHEN job.nextAt > datetime.realtime() THEN null ELSE 'admit' END
  WHEN job.status IN ['done', 'failed', 'cancelled']
    THEN CASE WHEN job.cancel IS NOT NULL OR job.nextAt IS NOT NULL THEN 'forget' END
  WHEN job.status = 'running' AND job.leaseUntil > datetime.realtime() THEN null
  WHEN job.cancel <> false THEN 'cancel'
  WHEN job.status = 'running' THEN 'claim'
  WHEN job.status <> 'queued' THEN 'refuse'
  WHEN job.status IS NULL OR job.queuedAt IS NULL OR job.lease IS NOT NULL THEN 'admit'
  ELSE 'claim'
END
