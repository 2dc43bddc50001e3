// Whether any of the package's own nodes also has a label of the view. The CASE keeps the planner from scanning those.
RETURN EXISTS { MATCH (n:{{ours}}) WHERE CASE WHEN n:{{labels}} THEN true ELSE false END } AS shared
