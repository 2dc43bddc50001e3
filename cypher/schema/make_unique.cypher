// Make a property unique within a label, which also indexes it.
CREATE CONSTRAINT IF NOT EXISTS FOR (n:{{label}}) REQUIRE n.{{property}} IS UNIQUE
