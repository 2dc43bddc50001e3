// The labels and relationship types that are in use, and the names of all properties that ever were.
RETURN COLLECT { CALL db.labels() YIELD label RETURN label } AS labels,
       COLLECT { CALL db.relationshipTypes() YIELD relationshipType RETURN relationshipType } AS types,
       COLLECT { CALL db.propertyKeys() YIELD propertyKey RETURN propertyKey } AS properties
