// Each item that was loaded with parents, and the names of those.
MATCH (item:{{label}})-[:BROADER]->(parent:{{label}})
RETURN item.name AS item, collect(parent.name) AS parents
