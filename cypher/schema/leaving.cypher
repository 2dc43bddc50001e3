// Each label with each type of relationship that leaves its nodes. This comes from the server's counts, not from a scan.
// The nodes stand for labels, and only if they are returned too do the relationships' ends have their names.
CALL db.schema.visualization() YIELD nodes, relationships
RETURN nodes, relationships
