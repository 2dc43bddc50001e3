// Delete the patterns and items of the run $name, and its links from jobs.
MATCH (run:TspmgRun {name: $name})
CALL (run) { MATCH (run)-[:FOUND]->(:TspmgPattern)-[:HAS_ITEM]->(item:TspmgItem) WITH DISTINCT item DETACH DELETE item }
CALL (run) { MATCH (run)-[:FOUND]->(pattern:TspmgPattern) DETACH DELETE pattern }
CALL (run) { MATCH (run)<-[link]-(:TspmgJob) DELETE link }
