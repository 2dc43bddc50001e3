// Join each of $sources to those of its entry of $targets that it is not yet joined to. Nodes are given by their keys.
UNWIND range(0, size($sources) - 1) AS at
MATCH (source:{{label}} { {{key}}: $sources[at] })
WITH source, at, [(source)-[:{{type}}]->(target:{{label}}) | target.{{key}}] AS joined
UNWIND [key IN $targets[at] WHERE NOT key IN joined] AS key
MATCH (target:{{label}} { {{key}}: key })
CREATE (source)-[:{{type}}]->(target)
