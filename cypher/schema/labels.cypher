// The number of nodes with a label, which the server keeps count of.
MATCH (n:{{label}})
RETURN count(n) AS nodes
