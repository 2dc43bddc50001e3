// The user's labels, with their numbers of nodes.
MATCH (n:{{theirs}})
UNWIND labels(n) AS label
RETURN label, count(*) AS nodes ORDER BY nodes DESC, label
