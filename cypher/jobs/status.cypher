// How a job is doing. Its status is queued, running, done, failed or cancelled. A standing job has `nextAt`.
MATCH (job:TspmgJob {name: 'topics'})
RETURN coalesce(job.status, 'queued') AS status, job.stage AS stage, job.progress AS progress,
       job.seconds AS seconds, job.error AS error, job.nextAt AS nextAt;
