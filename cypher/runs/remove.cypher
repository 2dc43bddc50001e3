// Delete up to $limit patterns of a discarded draft, the items that no other holds, and the draft after its last.
// All their relationships go with them. No row means that no such draft is left.
// A user's node that merely has the label stays, and so does the run that a standing job has just replaced.
MATCH (draft:TspmgDraft {discarded: true})
WHERE (size(labels(draft)) = 1 OR draft.writeId IS NOT NULL)
  AND NOT EXISTS { (draft)<-[:KEEPS]-(job:TspmgJob) WHERE job.every IS NOT NULL AND job.status <> 'cancelled' }
WITH draft LIMIT 1
SET draft._lock = true REMOVE draft._lock
WITH draft
CALL (draft) {
  MATCH (draft)-[:FOUND]->(pattern:TspmgPattern)
  WITH pattern LIMIT $limit
  OPTIONAL MATCH (pattern)-[:HAS_ITEM]->(item:TspmgItem)
  RETURN collect(DISTINCT pattern) AS patterns, collect(DISTINCT item) AS items
}
CALL (patterns) { UNWIND patterns AS pattern DETACH DELETE pattern }
CALL (items) { UNWIND items AS item WITH item WHERE NOT EXISTS { (item)<-[:HAS_ITEM]-() } DETACH DELETE item }
CALL (draft, patterns) { WITH * WHERE size(patterns) < $limit DETACH DELETE draft }
RETURN 1 + size(patterns) AS nodes
