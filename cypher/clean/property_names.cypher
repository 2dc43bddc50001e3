// Every property name that the database has ever held.
CALL db.propertyKeys() YIELD propertyKey
RETURN propertyKey
