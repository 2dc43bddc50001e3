// Some pairs of vertices that a hop joins, and that both have transactions. The hop is followed from $starts vertices,
// and at most $most matches are kept after each step.
MATCH (n:{{labels}}) WHERE EXISTS { (n){{first}} }
CALL (n) { {{first_holders}} RETURN true AS holds LIMIT 1 }
WITH n AS origin, n LIMIT $starts
{{steps}}
WITH origin, n WHERE origin <> n
CALL (n) { {{last_holders}} RETURN true AS holds LIMIT 1 }
RETURN collect([elementId(origin), elementId(n)]) AS pairs
