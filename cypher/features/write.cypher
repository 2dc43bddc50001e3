// Give the nodes with the element ids $ids the lists $lists, and their checksums. Only $overwrite replaces a user's value.
// On a cluster an id may have gone to another node since it was read, so a node must still have its label and $keys.
UNWIND range(0, size($ids) - 1) AS at
MATCH (n) WHERE elementId(n) = $ids[at] AND {{vertex}} AND {{key}} = $keys[at]
// The lock comes first, so that nobody sets the property between the look at it and the write.
SET n.{{checksum_property}} = coalesce(n.{{checksum_property}}, 0.0)
WITH n, at WHERE $overwrite OR n.{{property}} IS NULL OR {{is_ours}}
SET n.{{property}} = $lists[at]
SET n.{{checksum_property}} = {{checksum}}
RETURN count(*) AS nodes
