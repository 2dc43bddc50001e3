// Stop a job that waits or runs, or end a standing job. An earlier run of the job stays as it is.
MATCH (job:TspmgJob {name: 'topics'})
WHERE coalesce(job.status, 'queued') IN ['queued', 'running'] OR job.nextAt IS NOT NULL
SET job.cancel = true;
