// Make the run $name a discarded draft, which no job has produced. Unless $keep, its job keeps neither this run nor
// the one before it.
MATCH (run:TspmgRun {name: $name})
REMOVE run:TspmgRun
SET run:TspmgDraft, run.discarded = true
WITH run
MATCH (run)<-[:PRODUCED|KEEPS]-(job:TspmgJob)
MATCH (job)-[link:PRODUCED|KEEPS]->(own:TspmgDraft {name: $name})
WITH DISTINCT link WHERE link:PRODUCED OR NOT $keep
DELETE link
