// One property of the nodes with the element ids $ids, as a list of texts, for those that have it.
UNWIND $ids AS id
MATCH (n) WHERE elementId(n) = id AND {{value}} IS NOT NULL
RETURN collect([id, {{texts}}]) AS found
