// The properties that could hold items, by owner and type. Of their strings, or the first in each list: the mean
// number of words, and whether any looks like several items.
MATCH {{pattern}}
UNWIND keys(holder) AS property
WITH holder, property, holder[property] AS value
WHERE value IS :: STRING | INTEGER | LIST<STRING> | LIST<INTEGER> AND value <> []
WITH holder, property, valueType(value) AS type, toStringOrNull(([] + value)[0]) AS first
UNWIND {{owners}} AS owner
WITH owner, property, type, count(*) AS count, avg(size(split(first, ' '))) AS words,
     max(first CONTAINS '|' OR first STARTS WITH '["') AS separated
RETURN owner, property, replace(type, ' NOT NULL', '') AS type, count, words, separated
