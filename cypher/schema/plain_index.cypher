// The index on $property of $label that stands in the way of a uniqueness constraint.
SHOW RANGE INDEXES YIELD name, entityType, labelsOrTypes, properties, owningConstraint
WHERE entityType = 'NODE' AND labelsOrTypes = [$label] AND properties = [$property] AND owningConstraint IS NULL
RETURN name
