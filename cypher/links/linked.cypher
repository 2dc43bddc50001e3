// The patterns and items that have links. A user's own relationships of these types start at other nodes. One that has
// another label too is the user's, unless it belongs to a run.
MATCH (own:TspmgPattern|TspmgItem) WHERE EXISTS { (own)-[:CARRIED_BY|STANDS_FOR]->() }
  AND (size(labels(own)) = 1 OR EXISTS {
    (run:TspmgRun|TspmgDraft)-[:FOUND]->(:TspmgPattern)-[:HAS_ITEM]->{0,1}(own) WHERE run.writeId IS NOT NULL
  })
RETURN elementId(own) AS id
