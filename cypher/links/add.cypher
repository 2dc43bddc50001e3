// Link patterns or items to the user's nodes, if the run $name is still that of the write $write. Each of $rows is
// the element ids of the two ends, what the node must still be known by, and for a pattern the position and the share.
// On a cluster an id may have gone to another node since it was read. No row means that the run has gone.
MATCH (run:TspmgRun {name: $name}) WHERE run.writeId = $write
CALL () {
  UNWIND $rows AS row
  MATCH (own) WHERE elementId(own) = row[0]
  MATCH (n) WHERE elementId(n) = row[1] AND {{is_same}}
  {{merge}}
  RETURN count(*) AS links
}
RETURN links
