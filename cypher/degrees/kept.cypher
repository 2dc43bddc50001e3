// Whether any of the nodes that `clean` would reach first still has all its entries.
MATCH (n:{{labels}})
WITH n LIMIT 4000
RETURN true IN collect(all(entry IN [{{stored}}] WHERE entry IS NOT NULL)) AS kept
