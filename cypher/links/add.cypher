// Link patterns or items to the user's nodes, if the run $name is still that of the write $write. Each of $rows is
// the element ids of the two ends, and for a pattern the position and the share. No row means that the run has gone.
MATCH (run:TspmgRun {name: $name}) WHERE run.writeId = $write
CALL () {
  UNWIND $rows AS row
  MATCH (own) WHERE elementId(own) = row[0]
  MATCH (node) WHERE elementId(node) = row[1]
  {{merge}}
  RETURN count(*) AS links
}
RETURN links
