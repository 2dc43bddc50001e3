// Delete up to $limit nodes with one of the package's own labels. A node that has another label too is the user's.
MATCH (n:{{label}}) WHERE size(labels(n)) = 1
WITH n LIMIT $limit
DETACH DELETE n
RETURN count(*) AS nodes
