// Begin the draft $id of the run $name, with the run's $properties.
MERGE (draft:TspmgDraft {writeId: $id})
SET draft += $properties, draft.name = $name, draft.added = 0, draft.written = datetime.realtime()
