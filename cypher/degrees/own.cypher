// Store the entries for 0 hops of the nodes with the element ids $ids: a vertex's number of transactions under the
// guide `sequences`, else 1. A node without transactions gets 0, which keeps it out of every later table.
// Entries are floats, because integers would overflow. One that is right already is not written again.
UNWIND $ids AS id
MATCH (n) WHERE elementId(n) = id AND {{vertex}}
WITH n, {{size}} AS size
WITH n, size, toFloat({{own_entry}}) AS entry
FOREACH (_ IN CASE WHEN n.{{table}} = entry THEN [] ELSE [1] END | SET n.{{table}} = entry)
RETURN sum(entry) AS total, count(*) AS nodes, sum(sign(size)) AS vertices, sum(size) AS transactions
