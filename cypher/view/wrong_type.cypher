// One vertex whose items cannot be read, with the type that was found in their place.
MATCH (n:{{labels}}) MATCH {{pattern}} WHERE NOT {{value}} IS :: {{allowed}}
RETURN {{key}} AS key, valueType({{value}}) AS type LIMIT 1
