"""Take out of the database all that mining has put in."""

from dataclasses import dataclass

from tspmg_neo4j.database.describing.view_cypher import TABLE_PROPERTY
from tspmg_neo4j.database.session.batches import Batches
from tspmg_neo4j.database.session.connection import Connection
from tspmg_neo4j.database.session.queries import OWN_LABELS, quote, template
from tspmg_neo4j.database.storing import drafts, features, links
from tspmg_neo4j.monitor import Monitor

BATCH_NODES = 10_000


@dataclass(frozen=True)
class CleanReport:
    """What was removed."""

    tables: int  # one for each view, guide and hop
    runs: int = 0
    jobs: int = 0
    links: int = 0
    features: int = 0  # one for each property


def clean(connection: Connection, runs: bool, monitor: Monitor) -> CleanReport:
    with monitor.stage("clean") as advance:

        def drain(query: str) -> int:
            def remove(limit: int) -> int:
                advance(0)
                return connection.auto_commit(query, limit=limit)[0][0]

            return Batches(BATCH_NODES).drain(remove)

        # A property's name stays known to the server after its last value has gone.
        known = [name for (name,) in connection.read(template("clean/property_names"))]
        tables = _remove_tables(connection, [name for name in known if TABLE_PROPERTY.fullmatch(name)])
        added = {"links": links.remove_all(connection, advance), "features": features.remove_all(connection, known)}
        discarded = drain(template("clean/runs")) if runs else 0
        drafts.remove_leftovers(connection, advance)
        if not runs:
            return CleanReport(tables, **added)
        # Beside the jobs, this finds what a run that was deleted by hand has left.
        removed = {label: drain(template("clean/nodes", label=label)) for label in OWN_LABELS}
        for kind in ("CONSTRAINT", "INDEX"):  # in this order, as a constraint takes its index with it
            for (name,) in connection.read(template("clean/schema", kind=kind), labels=OWN_LABELS):
                connection.write(template("clean/drop", kind=kind, name=quote(name)))
        return CleanReport(tables, discarded + removed["TspmgRun"], removed["TspmgJob"], **added)


def _remove_tables(connection: Connection, known: list[str]) -> int:
    names = [name for (name,) in connection.read(template("clean/tables_in_use"), names=known)] if known else []
    if names:
        Batches(BATCH_NODES).fit(
            lambda limit: connection.auto_commit(template("clean/tables"), names=names, limit=limit)
        )
    return len(names)
