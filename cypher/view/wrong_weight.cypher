// One relationship between vertices whose weight is missing, negative or no number, by the keys of its ends.
MATCH (n:{{labels}}){{edge}}(m:{{labels}}) WHERE {{weight}} < 0
RETURN {{key}} AS source, {{target}} AS target, {{value}} AS value LIMIT 1
