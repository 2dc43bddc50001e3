"""What a database holds, and a view to start from."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from tspmg_neo4j.answers import Record
from tspmg_neo4j.database import schema
from tspmg_neo4j.database.connection import Connection
from tspmg_neo4j.database.layout import DEFAULT_PROPERTY, NOT_OURS, TABLE_PROPERTY
from tspmg_neo4j.database.queries import template

TEXT_WORDS = 8  # strings of this many words, on average, are taken for text

Form = dict[str, str]


@dataclass(frozen=True)
class Inspection:
    """Each list is ordered by its counts, largest first."""

    labels: list[Record]  # label, nodes, key
    relationships: list[Record]  # type, source, target, relationships
    properties: list[Record]  # owner, as (:Label) or [:TYPE]; property, type, count, holds
    view: dict[str, str] | None  # options of `Database.view`, if some label has edges of its own and items

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def inspect(connection: Connection) -> Inspection:
    """Read the whole database once. The package's own nodes and tables are left out."""

    def rows(path: str, **fragments: str) -> list[Record]:
        return [record.data() for record in connection.read(template(path, theirs=NOT_OURS, **fragments))]

    keys = schema.unique_keys(connection)
    labels = [row | {"key": keys.get(row["label"])} for row in rows("schema/labels")]
    relationships = rows("schema/relationships")
    found = [
        *rows("schema/properties", pattern=f"(holder:{NOT_OURS})", owners="[l IN labels(holder) | '(:' + l + ')']"),
        *rows("schema/properties", pattern=f"(:{NOT_OURS})-[holder]->()", owners="['[:' + type(holder) + ']']"),
    ]
    key_properties = {(f"(:{label})", key) for label, key in keys.items()}
    properties = [
        {name: row[name] for name in ("owner", "property", "type", "count")}
        | {"holds": _holds(row, (row["owner"], row["property"]) in key_properties)}
        for row in sorted(found, key=lambda row: (-row["count"], row["owner"], row["property"]))
        if not TABLE_PROPERTY.fullmatch(row["property"])
    ]
    return Inspection(labels, relationships, properties, _suggestion(relationships, properties))


def _holds(row: Record, is_key: bool) -> str:
    """Guess what a property's values are: transactions, items, text, a key, or one item."""
    if row["words"] >= TEXT_WORDS and not row["separated"]:
        return "text"
    if row["type"].startswith("LIST"):
        several = row["type"] == "LIST<STRING>" and (row["separated"] or row["property"] == DEFAULT_PROPERTY)
        return "transactions" if several else "items"
    return "key" if is_key else "items" if row["separated"] else "one item"


def _suggestion(relationships: list[Record], properties: list[Record]) -> dict[str, str] | None:
    """Prefer the surest form, and among equals the label and type with the most edges."""
    edges = [row for row in relationships if row["source"] and row["source"] == row["target"]]
    options = [
        (doubt, {"node_labels": row["source"], "relationship_types": row["type"], **form})
        for row in edges
        for doubt, form in _forms(row["source"], relationships, properties)
    ]
    return min(options, key=lambda option: option[0])[1] if options else None


def _forms(label: str, relationships: list[Record], properties: list[Record]) -> Iterator[tuple[int, Form]]:
    """Yield the ways in which a label's nodes might hold transactions, each with its rank."""

    def held(owner: str, *kinds: str) -> list[str]:
        return [row["property"] for row in properties if row["owner"] == owner and row["holds"] in kinds]

    def steps(source: str) -> list[tuple[str, str]]:
        leaving = (row for row in relationships if row["source"] == source and row["target"] not in (source, label))
        return [(row["type"], row["target"]) for row in leaving]

    def named(item_label: str) -> list[str]:
        return sorted(held(f"(:{item_label})", "key", "one item"), key=lambda name: name != "name")[:1]

    for name in held(f"(:{label})", "transactions"):
        yield (0, {}) if name == DEFAULT_PROPERTY else (1, {"transactions_property": name})
    yield from ((2, {"items_property": name}) for name in held(f"(:{label})", "items"))
    for via, holder in steps(label):
        yield from ((3, {"transactions_via": via, "items_property": name}) for name in held(f"(:{holder})", "items"))
        for items_via, item in steps(holder):
            form = {"transactions_via": via, "items_via": items_via}
            yield from ((5, form | {"items_property": name}) for name in named(item))
        yield from ((6, {"transactions_via": via, "text_property": name}) for name in held(f"(:{holder})", "text"))
        yield from ((7, {"items_via": via, "items_property": name}) for name in named(holder))
    for on in (row["type"] for row in relationships if row["source"] == label):
        yield from ((4, {"transactions_on": on, "items_property": name}) for name in held(f"[:{on}]", "items"))
    yield from ((6, {"text_property": name}) for name in held(f"(:{label})", "text"))
    yield from ((8, {"items_property": name}) for name in held(f"(:{label})", "one item"))
