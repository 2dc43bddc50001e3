// Those of the properties $names that some node has.
MATCH (n)
UNWIND [name IN keys(n) WHERE name IN $names] AS name
RETURN DISTINCT name
