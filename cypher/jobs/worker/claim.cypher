// Give the job $id to $worker for $milliseconds, under the new token $lease. No row means that another worker won.
// Locking first and looking afterwards is what hands each job out once. As a turn begins, a standing job lets go of
// the run that its last turn replaced, and keeps its present one for the readers of this turn's switch.
MATCH (job:TspmgJob) WHERE elementId(job) = $id
SET job._lock = true REMOVE job._lock
WITH job WHERE {{step}} = 'claim'
SET job.status = 'running', job.worker = $worker, job.lease = $lease, job.startedAt = datetime.realtime(),
    job.leaseUntil = datetime.realtime() + duration({milliseconds: $milliseconds}), job.progress = 0.0,
    job.attempts = CASE WHEN 0 <= job.attempts < 1000000 THEN toInteger(job.attempts) ELSE 0 END + 1
REMOVE job.stage, job.nextAt
WITH job
CALL (job) {
  MATCH (job)-[kept:KEEPS]->(run:TspmgRun|TspmgDraft)
  WHERE job.every IS NULL OR NOT EXISTS { (job)-[:PRODUCED]->(run) }
  DELETE kept
}
CALL (job) {
  MATCH (job)-[:PRODUCED]->(run:TspmgRun) WHERE job.every IS NOT NULL AND NOT EXISTS { (job)-[:KEEPS]->(run) }
  CREATE (job)-[:KEEPS]->(run)
}
RETURN job.attempts AS attempts, job.call AS call,
       CASE WHEN job.every IS NOT NULL THEN coalesce(toStringOrNull(job.every), '[…]') END AS every
