// The number of nodes on which a property has a value that is not the one that its checksum was made for.
MATCH (n:{{labels}}) WHERE n.{{property}} IS NOT NULL AND NOT {{is_ours}}
RETURN count(n) AS nodes
