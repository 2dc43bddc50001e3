// Those of the nodes with the element ids $ids at which a walk can start, with their entries.
UNWIND $ids AS id
MATCH (n) WHERE elementId(n) = id AND n:{{labels}}
WITH n, n.{{table}} AS entry WHERE entry > 0
RETURN collect(0) AS rows, collect({{handle}}) AS handles, collect(entry) AS entries
