// The transactions of the nodes with the element ids $ids. A value of another type is given as [].
UNWIND $ids AS id
MATCH (n:{{label}}) WHERE elementId(n) = id AND n.{{key}} IS NOT NULL
RETURN collect(id) AS ids, collect(n.{{key}}) AS keys,
       collect(CASE WHEN n.transactions IS :: LIST<STRING> NOT NULL THEN n.transactions ELSE [] END) AS transactions
