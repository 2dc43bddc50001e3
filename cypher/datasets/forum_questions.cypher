// Add the questions of the generated forum that are absent, each with its asker and tags. $rows are maps, and $seed
// marks each node as generated.
UNWIND $rows AS row
MATCH (user:User {id: row.user})
MERGE (question:Question {id: row.id})
WITH row, user, question WHERE question.forumSeed IS NULL
SET question.created = datetime(row.created), question.forumSeed = $seed
CREATE (user)-[:ASKED]->(question)
FOREACH (name IN split(row.tags, '|') |
  MERGE (tag:Tag {name: name}) ON CREATE SET tag.forumSeed = $seed
  CREATE (question)-[:TAGGED]->(tag))
