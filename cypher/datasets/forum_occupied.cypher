// Find a node that has a label of the generated forum, but is no part of the forum with this $seed.
MATCH (n:User|Question|Answer|Tag)
WHERE n.forumSeed IS NULL OR n.forumSeed <> $seed
RETURN labels(n) AS labels
LIMIT 1
