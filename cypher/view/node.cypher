// The labels of the node with the element id $id, and those of the properties $names by which a message can name it.
MATCH (n) WHERE elementId(n) = $id
RETURN labels(n) AS labels, [name IN $names WHERE (n[name] IS :: STRING | INTEGER) | [name, n[name]]] AS properties
