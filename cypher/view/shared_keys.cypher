// The keys in the map $keys that more than one node has, with the nodes.
MATCH (n:{{labels}}) WHERE $keys[{{key}}] IS NOT NULL
WITH {{key}} AS key, collect(elementId(n)) AS nodes WHERE size(nodes) > 1
RETURN key, nodes
