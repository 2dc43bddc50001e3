// The rows of the run $name, best first, if the job $id has produced it. Earlier releases stored no `firstSeen`.
MATCH (job:TspmgJob)-[:PRODUCED]->(run:TspmgRun {name: $name}) WHERE elementId(job) = $id
RETURN COLLECT {
  MATCH (run)-[:FOUND]->(pattern:TspmgPattern) WHERE pattern.text IS :: STRING NOT NULL
  RETURN [pattern.itemsets, pattern.text, pattern.rank, coalesce(pattern.firstSeen, run.readAt, run.written)]
  ORDER BY pattern.row
} AS rows
