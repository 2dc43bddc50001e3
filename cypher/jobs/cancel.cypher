// Stop a job that waits or runs. An earlier run of the job stays as it is.
MATCH (job:TspmgJob {name: 'topics'})
WHERE coalesce(job.status, 'queued') IN ['queued', 'running']
SET job.cancel = true;
