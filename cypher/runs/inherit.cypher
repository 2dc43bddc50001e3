// Lock the draft $id, and move to it the labels and relationships that users gave the run $name.
// No row means that the draft is not whole, or has been discarded.
MATCH (draft:TspmgDraft {writeId: $id})
SET draft._lock = true REMOVE draft._lock
WITH draft WHERE draft.added = draft.patterns AND draft.discarded IS NULL
MATCH (run:TspmgRun {name: $name})
WITH draft, run, [label IN labels(run) WHERE label <> 'TspmgRun'] AS theirs
SET draft:$(theirs) REMOVE run:$(theirs)
WITH draft, run
CALL (draft, run) {
  MATCH (run)-[link:!FOUND]->(other)
  CREATE (draft)-[copy:$(type(link))]->(other) SET copy = properties(link) DELETE link
}
CALL (draft, run) {
  MATCH (run)<-[link]-(other) WHERE NOT (other:TspmgJob AND link:PRODUCED|KEEPS)
  CREATE (draft)<-[copy:$(type(link))]-(other) SET copy = properties(link) DELETE link
}
RETURN true AS whole
