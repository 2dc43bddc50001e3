// The nodes that have transactions already, and whose key is in the map $keys. IN would search a list for each node.
MATCH (n:{{label}}) WHERE $keys[toString(n.{{key}})] IS NOT NULL AND n.transactions <> []
RETURN collect(elementId(n)) AS ids
