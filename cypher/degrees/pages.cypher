// The element ids of a view's nodes, in pages of $page. They are in the order of their keys, so that a seed draws
// the same sample wherever the server happens to keep them.
MATCH (n:{{labels}})
WITH n ORDER BY {{key}}
WITH collect(n) AS nodes
UNWIND range(0, size(nodes) - 1, $page) AS start
RETURN [n IN nodes[start..start + $page] | elementId(n)] AS ids
