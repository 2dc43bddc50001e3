// Discard the draft $id, unless it has become a run or has grown beyond $added patterns.
MATCH (draft:TspmgDraft {writeId: $id})
SET draft._lock = true REMOVE draft._lock
WITH draft WHERE draft.added = coalesce($added, draft.added)
SET draft.discarded = true
