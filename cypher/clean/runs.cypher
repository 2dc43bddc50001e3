// Discard up to $limit runs, so that none is ever seen with a part of its patterns.
MATCH (run:TspmgRun)
WITH run LIMIT $limit
REMOVE run:TspmgRun
SET run:TspmgDraft, run.discarded = true
RETURN count(*) AS runs
