// For each step, the first $limit jobs that need it, oldest first. This takes no locks, so each step looks again.
MATCH (job:TspmgJob)
WITH job, {{step}} AS step WHERE step IS NOT NULL
WITH job, step ORDER BY job.queuedAt
RETURN step, collect(elementId(job))[..$limit] AS ids
