// Add patterns to the run $name. Each of $rows has its properties, and its items as [position, element id].
MATCH (run:TspmgRun {name: $name})
UNWIND $rows AS row
CREATE (run)-[:FOUND]->(pattern:TspmgPattern)
SET pattern = row.properties
WITH pattern, row
UNWIND row.items AS entry
MATCH (item) WHERE elementId(item) = entry[1]
CREATE (pattern)-[:HAS_ITEM {position: entry[0]}]->(item)
