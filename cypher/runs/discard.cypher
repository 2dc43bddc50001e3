// Make the run $name a discarded draft, which no job has produced.
MATCH (run:TspmgRun {name: $name})
REMOVE run:TspmgRun
SET run:TspmgDraft, run.discarded = true
WITH run
MATCH (run)<-[link]-(:TspmgJob)
DELETE link
