// Use the rights that switching and removing need, on the draft $id, without going through a stored run's patterns.
MATCH (draft:TspmgDraft {writeId: $id})-[:FOUND]->(pattern)-[:HAS_ITEM]->(item)
REMOVE draft:TspmgDraft
SET draft.discarded = true
DETACH DELETE draft, pattern, item
