// Whether any edge leads from a node with the view's labels to one that is not a vertex.
RETURN EXISTS { MATCH (n:{{labels}}){{edge}}(m) WHERE NOT ({{inside}}) } AS leaks
