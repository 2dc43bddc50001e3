// Whether a pattern from a vertex matches at least once.
RETURN EXISTS { MATCH (n:{{labels}}) MATCH {{pattern}} WHERE {{condition}} } AS found
