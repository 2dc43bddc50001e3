// Something about the first $most of the nodes or relationships that a route from a vertex reaches. Each step passes
// on a node once only, so a hub costs no more than its degree.
MATCH (n:{{labels}}) WHERE {{where}}
{{steps}}
WITH n WHERE {{condition}}
WITH n LIMIT $most
UNWIND {{facts}} AS fact
RETURN DISTINCT fact
