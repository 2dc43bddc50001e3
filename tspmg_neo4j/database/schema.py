"""What the database says about its own labels, relationship types and keys."""

from tspmg_neo4j.database.connection import Connection, QueryError
from tspmg_neo4j.database.queries import quote, template
from tspmg_neo4j.errors import TspmgError

FORBIDDEN = "Neo.ClientError.Security.Forbidden"
MAX_KEY_BYTES = 4_000  # an index entry ends at about 8 kB


def names_in_use(connection: Connection) -> tuple[list[str], list[str]]:
    """Return the labels and the relationship types."""
    [names] = connection.read(template("schema/names"))
    return names["labels"], names["types"]


def unique_keys(connection: Connection) -> dict[str, str]:
    """Return a unique property for each label that has one: `id` if that is unique, else the first by name."""
    try:
        found = connection.read(template("schema/unique_keys"))
    except QueryError as error:
        if error.code != FORBIDDEN:  # a reader need not be allowed to list constraints
            raise
        return {}
    return {label: "id" if "id" in properties else min(properties) for label, properties in found}


def make_unique(connection: Connection, label: str, property_name: str) -> None:
    """Create a uniqueness constraint unless it is there. Others may be creating the same one."""
    try:
        connection.write(template("schema/make_unique", label=quote(label), property=quote(property_name)))
    except QueryError as error:
        if error.code.endswith("ConstraintCreationFailed"):
            raise TspmgError(
                f'Neo4j cannot make "{property_name}" a unique key of "{label}". Do two such nodes have the same value?'
            ) from error
        if not error.code.endswith(("EquivalentSchemaRuleAlreadyExists", "ConstraintAlreadyExists")):
            raise
