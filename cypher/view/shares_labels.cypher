// Whether any node with one of some labels is also a vertex.
RETURN EXISTS { MATCH (n:{{others}}) WHERE {{vertex}} } AS shared
