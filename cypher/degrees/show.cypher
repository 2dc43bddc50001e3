// The keys and the stored entries of the vertices with the element ids $ids.
UNWIND $ids AS id
MATCH (n) WHERE elementId(n) = id AND {{vertex}} AND n.{{own}} > 0
RETURN collect({{key}}) AS keys, collect([{{stored}}]) AS entries
