// The patterns of every linked run for which one of your nodes is among the main ones. Put that node in the first line.
MATCH (node:Paper {id: 'paper-100'})
MATCH (run:TspmgRun)-[:FOUND]->(p:TspmgPattern)-[link:CARRIED_BY]->(node)
RETURN run.name AS run, p.rank AS rank, p.text AS pattern, link.position AS position, link.share AS share
ORDER BY share DESC, run, rank
