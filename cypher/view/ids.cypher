// The element ids of a view's nodes, in pages of $page. The server holds only references to the nodes.
MATCH (n:{{labels}}) WHERE {{where}}
WITH collect(n) AS nodes
UNWIND range(0, size(nodes) - 1, $page) AS start
RETURN [n IN nodes[start..start + $page] | elementId(n)] AS ids
