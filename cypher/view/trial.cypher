// Follow a route from $starts vertices to other nodes, keeping at most $most matches after each step. The number of
// first relationships that they began with tells how much the route fans out.
MATCH (n:{{labels}}) WHERE {{where}} AND EXISTS { (n){{first}} }
WITH n AS origin, n LIMIT $starts
{{steps}}
WITH lead WHERE origin <> n
RETURN count(*) AS matches, count(DISTINCT lead) AS leads
