// Merge a node for each of $keys, and give it its entries of $lists: its transactions, and their times and keys.
UNWIND range(0, size($keys) - 1) AS at
MERGE (n:{{label}} { {{key}}: $keys[at] })
{{assignments}}
RETURN collect(elementId(n)) AS ids
