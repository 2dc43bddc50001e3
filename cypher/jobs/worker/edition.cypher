// The server's edition, such as community.
CALL dbms.components() YIELD name, edition WHERE name = 'Neo4j Kernel'
RETURN edition
