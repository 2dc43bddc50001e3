// The number of nodes with a view's labels, and for about $sample of them: whether they meet its conditions, and their
// numbers of edges, transactions and characters. Only the first holders of each are looked at.
CALL () { MATCH (n:{{labels}}) RETURN count(n) AS nodes }
CALL (nodes) {
  MATCH (n:{{labels}}) WHERE rand() * nodes < $sample
  CALL (n) {
    {{holders}}
    WITH * LIMIT {{most}}
    RETURN sum({{count}}) AS count, sum(reduce(sum = 0, cell IN [{{cells}}] | reduce(inner = sum, one IN [] + cell |
      inner + coalesce(size(toStringOrNull(one)), 0)
    ))) AS characters
  }
  RETURN collect([coalesce({{where}}, false), {{edges}}, count, characters]) AS drawn
}
RETURN nodes, drawn
