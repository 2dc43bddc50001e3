// The nodes with the element ids $ids, as one record of parallel lists. No entry is null, which collect would drop.
// A node's key, transactions and edges are read together, and edges name keys, so a reused id misleads nobody.
UNWIND $ids AS id
// The CASE hides the labels from the planner, which might otherwise scan them for each id while they are few.
MATCH (n) WHERE elementId(n) = id AND CASE WHEN n:{{labels}} THEN true ELSE false END
RETURN collect({{key}}) AS keys, collect({{transactions}}) AS transactions, collect({{targets}}) AS targets
