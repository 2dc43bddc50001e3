// One vertex whose transactions cannot be read, with the type of the value that is at fault.
MATCH (n:{{labels}}) WHERE {{where}}
{{holders}}
WITH * WHERE NOT ({{met}})
RETURN {{key}} AS key, valueType({{value}}) AS type, size([] + {{value}}) AS size LIMIT 1
