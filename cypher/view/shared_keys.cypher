// Those of $keys that more than one node has, with the nodes.
MATCH (n:{{labels}}) WHERE {{key}} IN $keys
WITH {{key}} AS key, collect(elementId(n)) AS nodes WHERE size(nodes) > 1
RETURN key, nodes
