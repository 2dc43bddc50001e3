// Make the draft $id a run.
MATCH (run:TspmgDraft {writeId: $id})
REMOVE run:TspmgDraft, run.added
SET run:TspmgRun, run.written = datetime.realtime()
