// Compare the stored entries of the nodes with the element ids $ids with today's graph, for all hops in one pass.
// Each must follow from the neighbours' entries. From $summed hops on they are distance layers, which steer the
// sampler rightly as long as they are positive exactly where a walk can go on.
UNWIND $ids AS id
MATCH (n) WHERE elementId(n) = id AND {{vertex}}
CALL (n) {
  MATCH (n){{edge}}(m:{{labels}}) WHERE m <> n AND $summed > 1
  {{each_neighbour}}
  RETURN [1.0, {{onward}}] AS onward
}
WITH onward, {{size}} AS size, [{{stored}}] AS stored
WITH size, stored, [sum IN onward | {{own_entry}} * sum] AS due
WITH size, stored, all(hops IN range(0, size(stored) - 1) WHERE CASE
  WHEN NOT stored[hops] IS :: FLOAT NOT NULL THEN false
  WHEN hops < $summed THEN abs(stored[hops] - due[hops]) <= 1e-13 * due[hops]
  ELSE sign(stored[hops]) = sign(due[hops])
END) AS fresh
RETURN sum(CASE WHEN fresh THEN stored[-1] END) AS total, count(*) AS nodes, sum(sign(size)) AS vertices,
       sum(size) AS transactions, count(CASE WHEN NOT fresh THEN 1 END) AS stale
