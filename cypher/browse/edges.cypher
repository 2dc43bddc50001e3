// Edges of your own graph that carry a pattern of one hop, for the graph view. This reads transactions whose items are
// joined by |. Put in your own itemsets, label and relationship type. `tspmg explain` serves any layout and length.
WITH ['deep learning'] AS first, ['clustering'] AS second
MATCH edge = (a:Paper)-[:CITES]->(b:Paper)
WHERE a <> b
  AND any(transaction IN a.transactions WHERE all(item IN first WHERE item IN split(transaction, '|')))
  AND any(transaction IN b.transactions WHERE all(item IN second WHERE item IN split(transaction, '|')))
RETURN edge
LIMIT 50
