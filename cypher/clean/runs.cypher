// Discard up to $limit runs, so that none is ever seen with a part of its patterns. Users may label a run, but a node
// with another label that the package did not write is theirs.
MATCH (run:TspmgRun) WHERE size(labels(run)) = 1 OR run.writeId IS NOT NULL
WITH run LIMIT $limit
REMOVE run:TspmgRun
SET run:TspmgDraft, run.discarded = true
RETURN count(*) AS runs
