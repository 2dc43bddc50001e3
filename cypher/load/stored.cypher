// The transactions of the nodes with the element ids $ids. A value of another type is given as [].
UNWIND $ids AS id
MATCH (n) WHERE elementId(n) = id AND CASE WHEN n:{{label}} THEN n.{{key}} IS NOT NULL ELSE false END
RETURN collect(id) AS ids, collect(n.{{key}}) AS keys,
       collect(CASE WHEN n.transactions IS :: LIST<STRING> NOT NULL THEN n.transactions ELSE [] END) AS transactions
