// Give the run $name its $properties, and create an item node for each of $items.
MATCH (run:TspmgRun {name: $name})
SET run = $properties, run.name = $name, run.written = datetime(), run.writeId = randomUUID()
WITH run
UNWIND $items AS name
CREATE (item:TspmgItem {name: name})
RETURN collect([name, elementId(item)]) AS items
