// The properties that could hold items or times, of the first $most nodes with a label or relationships of a type. Of
// their strings, or the first in each list: the mean number of words, and the share that look like several items.
MATCH {{pattern}}
WITH holder LIMIT $most
UNWIND keys(holder) AS property
WITH property, holder[property] AS value
WHERE value IS :: STRING | INTEGER | LIST<STRING> | LIST<INTEGER> | DATE | LOCAL DATETIME | ZONED DATETIME
  AND value <> []
WITH property, valueType(value) AS type, left(toStringOrNull(([] + value)[0]), 1000) AS first
WITH *, first CONTAINS '|' OR first =~ '[^;.]{1,60}(;[^;.]{1,60})+' OR first STARTS WITH '["' AS several
RETURN property, replace(type, ' NOT NULL', '') AS type, count(*) AS count, avg(size(split(first, ' '))) AS words,
       avg(toInteger(several)) AS separated, count(DISTINCT first) AS different
