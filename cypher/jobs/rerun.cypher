// Run a job again on today's graph. Its earlier run stays until the new one replaces it.
MATCH (job:TspmgJob {name: 'topics'})
SET job.status = 'queued';
