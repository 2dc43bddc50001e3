// Give the job $id to $worker for $milliseconds, under the new token $lease. No row means that another worker won.
// Locking first and looking afterwards is what hands each job out once.
MATCH (job:TspmgJob) WHERE elementId(job) = $id
SET job._lock = true REMOVE job._lock
WITH job WHERE {{step}} = 'claim'
SET job.status = 'running', job.worker = $worker, job.lease = $lease, job.startedAt = datetime.realtime(),
    job.leaseUntil = datetime.realtime() + duration({milliseconds: $milliseconds}), job.progress = 0.0,
    job.attempts = CASE WHEN 0 <= job.attempts < 1000000 THEN toInteger(job.attempts) ELSE 0 END + 1
REMOVE job.stage
RETURN job.attempts AS attempts, job.call AS call
