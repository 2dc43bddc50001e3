// A view's number of nodes, and the mean bulk of about $sample of them. An item in a list counts as $item characters.
CALL () { MATCH (n:{{labels}}) RETURN count(n) AS nodes }
CALL (nodes) {
  MATCH (n:{{labels}}) WHERE rand() * nodes < $sample
  WITH {{transactions}} AS own, COUNT { (n){{edge}}() } AS edges
  RETURN avg(size(own)) AS transactions, avg(edges) AS edges,
         avg(reduce(sum = 0, one IN own |
           sum + CASE WHEN one IS :: STRING THEN size(toStringOrNull(one)) ELSE size([] + one) * $item END
         )) AS characters
}
RETURN nodes, coalesce(transactions, 0) AS transactions, coalesce(characters, 0) AS characters, coalesce(edges, 0) AS edges
