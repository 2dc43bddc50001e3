// The number of relationships of one type that leave one label, and the labels at the ends of the first $most.
CALL () { MATCH (:{{label}})-[r:{{type}}]->() RETURN count(r) AS total }
MATCH (:{{label}})-[:{{type}}]->(m)
WITH total, labels(m) AS targets LIMIT $most
RETURN total, targets, count(*) AS seen
