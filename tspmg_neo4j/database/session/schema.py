"""What the database says about its own labels, relationship types and keys."""

from neo4j import Transaction

from tspmg_neo4j.database.session.connection import FORBIDDEN, Connection, QueryError
from tspmg_neo4j.database.session.queries import DIALECT, quote, template
from tspmg_neo4j.errors import TspmgError

MAX_KEY_BYTES = 4_000  # an index entry ends at about 8 kB


def names_in_use(connection: Connection) -> tuple[list[str], list[str]]:
    """Return the labels and the relationship types."""
    [names] = connection.read(template("schema/names"))
    return names["labels"], names["types"]


def unique_keys(connection: Connection) -> dict[str, str]:
    """Return a unique property for each label that has one: `id` if that is unique, else the first by name."""
    return {label: "id" if "id" in names else min(names) for label, names in _unique_properties(connection).items()}


def is_unique(connection: Connection, label: str, property_name: str) -> bool:
    return property_name in _unique_properties(connection).get(label, ())


def make_unique(connection: Connection, label: str, property_name: str, *, rehearse: bool = False) -> None:
    """Create a uniqueness constraint unless it is there, or only find out that this would work.

    Neo4j asks for the right to create one even under `IF NOT EXISTS`. Others may be creating the same one.
    """
    if is_unique(connection, label, property_name):
        return
    query = template("schema/make_unique", label=quote(label), property=quote(property_name))

    def create(tx: Transaction) -> None:
        tx.run(query).consume()
        if rehearse:
            tx.rollback()

    try:
        connection.transact(create)
    except QueryError as error:
        aim = f'make "{property_name}" a unique key of "{label}"'
        if error.code.endswith((FORBIDDEN, "Statement.AccessMode")):
            statement = query.removeprefix(DIALECT).strip()
            raise TspmgError(f"This user may not {aim}. Ask an administrator to run, once: {statement}") from error
        if error.code.endswith("ConstraintCreationFailed"):
            raise TspmgError(f"Neo4j cannot {aim}. Do two such nodes have the same value?") from error
        if error.code.endswith("IndexAlreadyExists"):
            indexes = connection.read(template("schema/plain_index"), label=label, property=property_name)
            if indexes:
                raise TspmgError(
                    f"Neo4j cannot {aim} while that has a plain index. The key brings an index of its own, so run"
                    f" DROP INDEX {quote(indexes[0]['name'])} and try again."
                ) from error
        if not error.code.endswith(("EquivalentSchemaRuleAlreadyExists", "ConstraintAlreadyExists")):
            raise


def _unique_properties(connection: Connection) -> dict[str, list[str]]:
    try:
        return {row["label"]: row["properties"] for row in connection.read(template("schema/unique_keys"))}
    except QueryError as error:
        if error.code != FORBIDDEN:  # a reader need not be allowed to list constraints
            raise
        return {}
