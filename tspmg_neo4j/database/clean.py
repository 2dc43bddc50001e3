"""Take out of the database all that mining has put in."""

from dataclasses import dataclass

from tspmg_neo4j.database.connection import Connection
from tspmg_neo4j.database.layout import TABLE_PROPERTY
from tspmg_neo4j.database.queries import OWN_LABELS, quote, template
from tspmg_neo4j.monitor import Monitor


@dataclass(frozen=True)
class CleanReport:
    """What was removed."""

    tables: int  # one for each view, guide and hop
    runs: int = 0
    jobs: int = 0


def clean(connection: Connection, runs: bool, monitor: Monitor) -> CleanReport:
    with monitor.stage("clean", 1 + runs * len(OWN_LABELS)) as advance:
        # A property's name stays known to the server after its last value has gone.
        known = [
            name for (name,) in connection.read(template("clean/property_names")) if TABLE_PROPERTY.fullmatch(name)
        ]
        tables = connection.auto_commit(template("clean/tables"), names=known)[0]["tables"] if known else 0
        advance(1)
        if not runs:
            return CleanReport(tables)
        removed = {}
        for label in OWN_LABELS:
            removed[label] = connection.auto_commit(template("clean/nodes", label=label))[0]["nodes"]
            advance(1)
        for kind in ("CONSTRAINT", "INDEX"):  # in this order, as a constraint takes its index with it
            for (name,) in connection.read(template("clean/schema", kind=kind), labels=OWN_LABELS):
                connection.write(template("clean/drop", kind=kind, name=quote(name)))
        return CleanReport(tables, removed["TspmgRun"], removed["TspmgJob"])
