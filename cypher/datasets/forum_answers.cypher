// Add the answers of the generated forum that are absent, each with its author and question. $rows are maps, and
// $seed marks each node as generated.
UNWIND $rows AS row
MATCH (user:User {id: row.user}), (question:Question {id: row.question})
MERGE (answer:Answer {id: row.id})
WITH row, user, question, answer WHERE answer.forumSeed IS NULL
SET answer.created = datetime(row.created), answer.score = row.score, answer.accepted = row.accepted,
    answer.forumSeed = $seed
CREATE (user)-[:PROVIDED {score: row.score}]->(answer)-[:ANSWERED]->(question)
