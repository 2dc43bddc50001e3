// The drafts that are not discarded, and whether each has grown in the last $seconds.
MATCH (draft:TspmgDraft) WHERE draft.discarded IS NULL AND draft.writeId IS :: STRING NOT NULL
RETURN draft.writeId AS id, toIntegerOrNull(draft.added) AS added,
       draft.written > datetime.realtime() - duration({seconds: $seconds}) AS recent
