// The user's relationships, counted by type and by the labels at both ends.
MATCH (a:{{theirs}})-[r]->(b:{{theirs}})
WITH type(r) AS type, labels(a) AS sources, labels(b) AS targets, count(*) AS relationships
UNWIND CASE WHEN sources = [] THEN [null] ELSE sources END AS source
UNWIND CASE WHEN targets = [] THEN [null] ELSE targets END AS target
RETURN type, source, target, sum(relationships) AS relationships ORDER BY relationships DESC, type, source, target
