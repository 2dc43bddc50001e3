// Merge a node for each of $keys, and give it its entry of $transactions.
UNWIND range(0, size($keys) - 1) AS at
MERGE (n:{{label}} { {{key}}: $keys[at] })
SET n.transactions = $transactions[at]
RETURN collect(elementId(n)) AS ids
