// The patterns and items that have links. A user's own relationships of these types start at other nodes.
MATCH (own:TspmgPattern|TspmgItem) WHERE EXISTS { (own)-[:CARRIED_BY|STANDS_FOR]->() }
RETURN elementId(own) AS id
