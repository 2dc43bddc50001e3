// Remove the properties $names from every node, whatever labels it has by now, $limit nodes at a time.
MATCH (n)
CALL (n) {
  UNWIND [name IN keys(n) WHERE name IN $names] AS name
  REMOVE n[name]
} IN TRANSACTIONS OF $limit ROWS
