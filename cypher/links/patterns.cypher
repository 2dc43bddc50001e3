// The patterns of the run $name, each with the id of the write that made it, and its items by position.
MATCH (run:TspmgRun {name: $name})-[:FOUND]->(pattern:TspmgPattern)
RETURN run.writeId AS write, pattern.row AS row, pattern.text AS text, elementId(pattern) AS id,
       [(pattern)-[has:HAS_ITEM]->(item:TspmgItem) | [has.position, item.name, elementId(item)]] AS items
