// Whether any of the nodes with the element ids $ids still has all its entries, if any is left at all.
UNWIND $ids AS id
MATCH (n) WHERE elementId(n) = id AND n:{{labels}}
WITH collect(all(entry IN [{{stored}}] WHERE entry IS NOT NULL)) AS whole
RETURN whole = [] OR true IN whole AS kept
