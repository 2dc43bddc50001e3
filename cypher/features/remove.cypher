// Remove written features with their checksums, $limit nodes at a time. A value that a user has changed stays.
MATCH (n{{labels}}) WHERE n.{{checksum_property}} IS NOT NULL
CALL (n) {
  SET n.{{checksum_property}} = n.{{checksum_property}}
  WITH n, {{is_ours}} AS ours
  FOREACH (_ IN CASE WHEN ours THEN [1] ELSE [] END | REMOVE n.{{property}})
  REMOVE n.{{checksum_property}}
} IN TRANSACTIONS OF $limit ROWS
RETURN count(*) AS nodes
