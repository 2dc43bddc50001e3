// Merge a node for each item of $rows, and join it to its parent. Each row is the two names.
UNWIND $rows AS row
MERGE (item:{{label}} {name: row[0]})
MERGE (parent:{{label}} {name: row[1]})
MERGE (item)-[:BROADER]->(parent)
