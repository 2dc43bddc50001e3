"""What a database holds, and views to start from."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from tspmg_neo4j.answers import Record
from tspmg_neo4j.database.describing import survey
from tspmg_neo4j.database.describing.view_cypher import DEFAULT_PROPERTY, KEYS_PROPERTY, TABLE_PROPERTY, TIMES_PROPERTY
from tspmg_neo4j.database.inspecting.suggestions import ALL_DIFFERENT, Advisor
from tspmg_neo4j.database.session import schema
from tspmg_neo4j.database.session.connection import Connection
from tspmg_neo4j.database.session.queries import NOT_OURS, OWN_LABELS, quote, template
from tspmg_neo4j.errors import listed
from tspmg_neo4j.report.table import records
from tspmg_neo4j.report.wording import visible

TEXT_WORDS = 8  # strings of this many words, on average, are taken for text
_FEW = 20  # values, which may well all differ
_SOME = 0.05  # of the values look like several items, which is more than the odd title with a bar in it
_TIMES = ("DATE", "LOCAL DATETIME", "ZONED DATETIME")


@dataclass(frozen=True, repr=False)
class Inspection:
    """Each list is ordered by its counts, largest first. In a large database, some are scaled up from a sample."""

    labels: list[Record]  # label, nodes, key
    relationships: list[Record]  # type, source, target, relationships
    properties: list[Record]  # owner, as (:Label) or [:TYPE]; property, type, count, holds
    views: list[Record]  # the best first: method, its options, python to paste, and the commonest items in a trial
    view: Record | None  # the options of the first of them that is for `Database.view`

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def text(self, also: Callable[[Record], list[str]] = lambda view: []) -> str:
        """Return the tables and the suggestions, each of these with the further lines that `also` makes of it."""
        parts = [records(self.labels), records(self.relationships), records(self.properties)]
        for number, view in enumerate(self.views):
            opening = "Or" if number else "To start from"
            lines = [f"{opening}, with items such as {listed(view['items'])}:", view["python"], *also(view)]
            parts.append("\n  ".join(map(visible, lines)))
        if not self.views:
            parts.append("No relationships join nodes that have items which repeat. Own Cypher can still make a view.")
            if any(row["holds"] == "text" for row in self.properties):
                parts.append('Text gives items only with the extra "text", and where its terms repeat.')
        return "\n\n".join(filter(None, parts))

    def __repr__(self) -> str:
        return self.text()


def inspect(connection: Connection) -> Inspection:
    """Look at the first few thousand of each kind of node and relationship, less the package's own."""
    keys = schema.unique_keys(connection)
    labels = [label for label in schema.names_in_use(connection)[0] if label not in OWN_LABELS and "\\" not in label]
    nodes = {label: connection.read(template("schema/labels", label=quote(label)))[0]["nodes"] for label in labels}
    links = survey.links_of(connection)
    properties = []
    for label, count in nodes.items():
        pattern = f"(holder:{quote(label)}&{NOT_OURS})"
        properties += _properties(connection, f"(:{label})", pattern, count, keys.get(label))
    for kind in {link.type for link in links}:
        count = sum(link.relationships for link in links if link.type == kind)
        pattern = f"(:{NOT_OURS})-[holder:{quote(kind)}]->(:{NOT_OURS})"
        properties += _properties(connection, f"[:{kind}]", pattern, count)
    properties.sort(key=lambda row: (-row["count"], row["owner"], row["property"], row["type"]))
    views = Advisor(connection, nodes, links, properties).suggestions()
    return Inspection(
        [
            {"label": label, "nodes": nodes[label], "key": keys.get(label)}
            for label in sorted(nodes, key=lambda label: (-nodes[label], label))
        ],
        [{name: value for name, value in link._asdict().items() if name != "forward"} for link in links],
        properties,
        views,
        next((one["options"] for one in views if one["method"] == "view"), None),
    )


def _properties(connection: Connection, owner: str, pattern: str, count: int, key: str | None = None) -> list[Record]:
    scale = max(1, count / survey.SAMPLE)
    return [
        {
            "owner": owner,
            "property": row["property"],
            "type": row["type"],
            "count": round(row["count"] * scale),
            "holds": _holds(row.data(), key),
        }
        for row in connection.read(template("schema/properties", pattern=pattern), most=survey.SAMPLE)
        if not TABLE_PROPERTY.fullmatch(row["property"]) and row["property"] not in (KEYS_PROPERTY, TIMES_PROPERTY)
    ]


def _holds(row: Record, key: str | None) -> str:
    """Guess what a property's values are."""
    if row["type"] in _TIMES:
        return "a time"
    if row["words"] >= TEXT_WORDS and row["separated"] < 0.5:
        return "text"
    is_separated = row["separated"] >= _SOME
    if row["type"] == "LIST<STRING>" and (is_separated or row["property"] == DEFAULT_PROPERTY):
        return "transactions"
    if row["property"] == key:
        return "key"
    if row["type"].startswith("LIST") or is_separated:
        return "items"
    return "a name" if row["different"] > max(_FEW, ALL_DIFFERENT * row["count"]) else "one item"
