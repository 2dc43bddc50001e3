// Take the steps that need no mining for the jobs $ids: admit those that are new or due, end cancelled ones, refuse an
// unknown status, and forget a turn that will not come or a cancellation that came too late, lest it stop the next run.
UNWIND $ids AS id
MATCH (job:TspmgJob) WHERE elementId(job) = id
SET job._lock = true REMOVE job._lock
WITH job, {{step}} AS step
CALL (job, step) {
  WITH * WHERE step = 'admit'
  SET job.status = 'queued', job.queuedAt = datetime.realtime(), job.attempts = 0, job.progress = 0.0,
      job.name = coalesce(job.name, 'job-' + left(randomUUID(), 13))
  REMOVE job.lease, job.leaseUntil, job.worker, job.stage, job.error, job.timings, job.seconds,
         job.startedAt, job.finishedAt, job.nextAt
}
CALL (job, step) {
  WITH * WHERE step IN ['cancel', 'refuse']
  SET job.status = CASE step WHEN 'cancel' THEN 'cancelled' ELSE 'failed' END, job.finishedAt = datetime.realtime(),
      job.error = CASE step WHEN 'refuse' THEN "Leave status out, or set it to 'queued'." END
  REMOVE job.lease, job.leaseUntil, job.queuedAt, job.cancel, job.nextAt
}
CALL (job, step) {
  WITH * WHERE step = 'forget'
  REMOVE job.cancel, job.nextAt
}
