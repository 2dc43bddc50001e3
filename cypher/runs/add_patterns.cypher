// Add patterns to the draft $id, if it has exactly the first $start and has not been discarded. Each of $rows is a
// pattern's properties, and its items as [position, number]. They are numbered through the element ids $known, and on
// through the names $new, whose nodes are created here. The position is null in a theme.
MATCH (draft:TspmgDraft {writeId: $id})
SET draft._lock = true REMOVE draft._lock
WITH draft WHERE draft.added = $start AND draft.discarded IS NULL
CALL () { UNWIND $known AS id MATCH (item) WHERE elementId(item) = id RETURN collect(item) AS known }
CALL () { UNWIND $new AS name CREATE (item:TspmgItem {name: name}) RETURN collect(item) AS new }
WITH draft, new, known + new AS items WHERE size(known) = size($known)
CALL (draft, items) {
  UNWIND $rows AS row
  CREATE (draft)-[:FOUND]->(pattern:TspmgPattern)
  SET pattern = row[0]
  WITH pattern, row
  UNWIND row[1] AS entry
  WITH pattern, entry[0] AS position, items[entry[1]] AS item
  CREATE (pattern)-[:HAS_ITEM {position: position}]->(item)
}
SET draft.added = $start + size($rows), draft.written = datetime.realtime()
RETURN [item IN new | elementId(item)] AS ids
