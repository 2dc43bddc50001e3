// Delete up to $limit links of the patterns and items with the element ids $ids.
UNWIND $ids AS id
MATCH (own) WHERE elementId(own) = id AND CASE WHEN own:TspmgPattern|TspmgItem THEN true ELSE false END
MATCH (own)-[link:CARRIED_BY|STANDS_FOR]->()
WITH link LIMIT $limit
DELETE link
RETURN count(*) AS links
