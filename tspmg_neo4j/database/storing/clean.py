"""Take out of the database what the package has put in, and nothing of the user's."""

from dataclasses import dataclass

from tspmg_neo4j.database.describing.view_cypher import TABLE_PROPERTY
from tspmg_neo4j.database.session.batches import Batches
from tspmg_neo4j.database.session.connection import Connection
from tspmg_neo4j.database.session.queries import OWN_LABELS, quote, template
from tspmg_neo4j.database.storing import drafts
from tspmg_neo4j.database.storing.features import remove_features
from tspmg_neo4j.database.storing.links import remove_links
from tspmg_neo4j.monitor import Advance, Monitor

BATCH_NODES = 10_000


@dataclass(frozen=True)
class CleanReport:
    """What was removed."""

    tables: int  # one for each view, guide and hop
    runs: int = 0
    jobs: int = 0
    links: int = 0
    features: int = 0  # one for each property


def clean(connection: Connection, runs: bool, features: bool, monitor: Monitor) -> CleanReport:
    with monitor.stage("clean") as advance:
        # A property's name stays known to the server after its last value has gone.
        properties = [name for (name,) in connection.read(template("clean/property_names"))]
        tables = _remove_tables(connection, [name for name in properties if TABLE_PROPERTY.fullmatch(name)])
        written = remove_features(connection, properties) if features else 0
        if not runs:
            drafts.remove_leftovers(connection, advance)
            return CleanReport(tables, features=written)

        jobs = _drain(connection, template("clean/nodes", label="TspmgJob"), advance)
        links = remove_links(connection, advance)
        discarded = _drain(connection, template("clean/runs"), advance)
        drafts.remove_leftovers(connection, advance)
        for label in ("TspmgDraft", "TspmgPattern", "TspmgItem"):  # what a run that was deleted by hand has left
            _drain(connection, template("clean/nodes", label=label), advance)
        _drop_schema(connection)
        return CleanReport(tables, discarded, jobs, links, written)


def _drain(connection: Connection, query: str, advance: Advance) -> int:
    """Repeat a query that removes up to `$limit` things until none is left, and return their number."""

    def remove(limit: int) -> int:
        advance(0)
        return connection.auto_commit(query, limit=limit)[0][0]

    return Batches(BATCH_NODES).drain(remove)


def _remove_tables(connection: Connection, known: list[str]) -> int:
    if not known:
        return 0
    names = [name for (name,) in connection.read(template("clean/tables_in_use"), names=known)]
    if names:
        query = template("clean/tables")
        Batches(BATCH_NODES).fit(lambda limit: connection.auto_commit(query, names=names, limit=limit))
    return len(names)


def _drop_schema(connection: Connection) -> None:
    for kind in ("CONSTRAINT", "INDEX"):  # in this order, as a constraint takes its index with it
        for (name,) in connection.read(template("clean/schema", kind=kind), labels=OWN_LABELS):
            connection.write(template("clean/drop", kind=kind, name=quote(name)))
