// For each step, the first $limit jobs that need it, oldest first. This takes no locks, so each step looks again.
// Standing jobs among the ids $passed are left out.
MATCH (job:TspmgJob) WHERE job.every IS NULL OR NOT elementId(job) IN $passed
WITH job, {{step}} AS step WHERE step IS NOT NULL
WITH job, step ORDER BY job.queuedAt
RETURN step, collect(elementId(job))[..$limit] AS ids
