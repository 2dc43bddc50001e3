// A key of the label that is not of the type that is to be loaded.
MATCH (n:{{label}}) WHERE NOT n.{{key}} IS :: {{type}}
RETURN n.{{key}} AS key, valueType(n.{{key}}) AS type LIMIT 1
