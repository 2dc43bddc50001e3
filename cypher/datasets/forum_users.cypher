// Merge the users of the generated forum. $rows are maps, and $seed marks each node as generated.
UNWIND $rows AS row
MERGE (user:User {id: row.id})
SET user.reputation = row.reputation, user.plan = row.plan, user.forumSeed = $seed
