// Join tags of the generated forum to the broader tags above them. $rows are pairs of names, and $seed marks each node
// as generated.
UNWIND $rows AS row
MERGE (tag:Tag {name: row[0]}) ON CREATE SET tag.forumSeed = $seed
MERGE (area:Tag {name: row[1]}) ON CREATE SET area.forumSeed = $seed
MERGE (tag)-[:PART_OF]->(area)
