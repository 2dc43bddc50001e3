// The constraints, or the indexes, that are on nothing but the labels $labels.
SHOW {{kind}} YIELD name, entityType, labelsOrTypes
WHERE entityType = 'NODE' AND all(label IN labelsOrTypes WHERE label IN $labels)
RETURN name
