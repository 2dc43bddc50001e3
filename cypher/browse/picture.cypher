// A run's best patterns with their items, for the graph view. Once the run is linked, each also has its main nodes at
// every position, and an item has the nodes that it stands for. Caption TspmgPattern by `text`.
WITH 'topics' AS name, 15 AS rows, 3 AS nodes
MATCH (:TspmgRun {name: name})-[:FOUND]->(p:TspmgPattern)
WHERE p.rank <= rows
CALL (p, nodes) {
  MATCH link = (p)-[:HAS_ITEM]->(:TspmgItem)-[:STANDS_FOR]->{0,1}()
  RETURN link
  UNION ALL
  MATCH path = (p)-[carried:CARRIED_BY]->()
  WITH carried, path ORDER BY carried.share DESC
  WITH carried.position AS position, collect(path) AS paths
  UNWIND paths[..nodes] AS link
  RETURN link
}
RETURN link
