// Those of the nodes with the element ids $ids at which a walk can start, with their entries.
UNWIND $ids AS id
MATCH (n) WHERE elementId(n) = id AND {{vertex}}
WITH n, n.{{table}} AS entry WHERE entry > 0
RETURN collect({{handle}}) AS handles, collect(entry) AS entries
