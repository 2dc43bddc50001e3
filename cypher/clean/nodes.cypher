// Delete up to $limit nodes with one of the package's own labels.
MATCH (n:{{label}})
WITH n LIMIT $limit
DETACH DELETE n
RETURN count(*) AS nodes
