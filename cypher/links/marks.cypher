// The nodes with the element ids $ids, each with its labels and the $properties that name items.
UNWIND $ids AS id
MATCH (n) WHERE elementId(n) = id
RETURN collect([id, {{mark}}]) AS marks
