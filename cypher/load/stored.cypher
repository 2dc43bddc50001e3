// What the nodes with the element ids $ids and the keys $keys have in $properties: a list of strings, or [] for
// nothing, or null for a value of another type. `places` leaves out a node that has gone meanwhile.
UNWIND range(0, size($ids) - 1) AS at
MATCH (n) WHERE elementId(n) = $ids[at] AND n.{{key}} = $keys[at]
RETURN collect(at) AS places,
       collect([value IN [name IN $properties | n[name]] |
                CASE WHEN value IS :: LIST<STRING> THEN coalesce(value, []) END]) AS held
