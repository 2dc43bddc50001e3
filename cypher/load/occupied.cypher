// The nodes that have something in one of $properties already, and whose key is among $keys.
MATCH (n:{{label}}) WHERE {{among}} AND any(name IN $properties WHERE n[name] <> [])
RETURN collect(elementId(n)) AS ids, collect(n.{{key}}) AS keys
