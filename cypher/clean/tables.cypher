// Remove the properties $names from every node, whatever labels it has by now, and count those that were in use.
MATCH (n)
CALL (n) {
  UNWIND [name IN keys(n) WHERE name IN $names] AS name
  REMOVE n[name]
  RETURN name
} IN TRANSACTIONS OF 10000 ROWS
RETURN count(DISTINCT name) AS tables
