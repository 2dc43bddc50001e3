// The properties of some of the nodes or relationships that a pattern from a vertex reaches, to suggest in a message.
MATCH (n:{{labels}}) MATCH {{pattern}}
WITH {{bearer}} AS bearer LIMIT 10000
UNWIND keys(bearer) AS property
RETURN DISTINCT property
