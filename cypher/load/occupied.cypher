// The nodes with one of $keys that have transactions already.
MATCH (n:{{label}}) WHERE n.{{key}} IN $keys AND n.transactions <> []
RETURN collect(elementId(n)) AS ids
