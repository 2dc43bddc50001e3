"""Relationships from a stored run to the user's own nodes. They hold nothing of the node's properties."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from neo4j import Record

from tspmg_neo4j import limits
from tspmg_neo4j.database.describing.view_cypher import Layout, Shape
from tspmg_neo4j.database.session.batches import Batches
from tspmg_neo4j.database.session.connection import Connection
from tspmg_neo4j.database.session.held_ids import ids_held
from tspmg_neo4j.database.session.queries import template
from tspmg_neo4j.database.storing.options import LinkOptions
from tspmg_neo4j.database.views.view import View, require_view
from tspmg_neo4j.errors import Option, TooLargeError, TspmgError, listed
from tspmg_neo4j.monitor import Advance, Monitor
from tspmg_neo4j.result import Result

if TYPE_CHECKING:
    from tspmg_neo4j.tracing.contributors import Contributor

BATCH_LINKS = 10_000
_CARRIED_BY = "MERGE (own)-[link:CARRIED_BY {position: row[2]}]->(node) SET link.share = row[3]"
_STANDS_FOR = "MERGE (own)-[:STANDS_FOR]->(node)"


@dataclass(frozen=True)
class LinkReport:
    """The relationships that a run now has to the user's nodes."""

    carried_by: int
    stands_for: int
    exact: bool = True  # the shares were counted, and not estimated


def link(
    connection: Connection, name: str, result: Result, view: View, top: int, monitor: Monitor | None = None
) -> LinkReport:
    """Link the stored run `name`, which holds `result`, in place of any links that it has.

    It reads the view itself, while ids are held: in an earlier read, an id may have named another node.
    """
    from tspmg_neo4j.planning.sources import length_of
    from tspmg_neo4j.tracing.contributors import top_contributors

    monitor, top = monitor or Monitor(), LinkOptions.parse({"top": top}).top
    shape = require_view(view, "link").shape()
    length_of([view], result.length)
    _check_size(len(result) * (result.length + 1) * top)
    if not len(result):
        return LinkReport(0, 0)
    with ids_held(connection):
        rows, exact = top_contributors(view.project(monitor), result, top, monitor)
        if not any(rows):
            raise TspmgError(
                f"No pattern of the run {listed([name])} occurs in this view. Give the one that was mined."
            )
        with monitor.stage("link") as advance:
            patterns = _patterns(connection, name, result)
            carried, standing = _carried_by(shape, patterns, rows), _stands_for(shape, patterns, monitor)
            _check_size(len(carried) + len(standing))
            items = {item for pattern in patterns for _, _, item in pattern["items"]}
            _remove(connection, [*(pattern["id"] for pattern in patterns), *items], advance)

            def add(merge: str, links: list[list[Any]]) -> int:
                def batch(part: list[list[Any]]) -> int:
                    advance(len(part))
                    query = template("links/add", merge=merge)
                    for (added,) in connection.auto_commit(query, name=name, write=patterns[0]["write"], rows=part):
                        return added
                    raise _gone(name)

                return sum(Batches(BATCH_LINKS).split(batch, links))  # one at a time, as they lock the same nodes

            return LinkReport(add(_CARRIED_BY, carried), add(_STANDS_FOR, standing), exact)


def remove_links(connection: Connection, advance: Advance) -> int:
    """Remove the links of all runs, and return their number."""
    with ids_held(connection):
        return _remove(connection, [own for (own,) in connection.read(template("links/linked"))], advance)


def _remove(connection: Connection, ids: list[str], advance: Advance) -> int:
    def remove(limit: int, part: list[str]) -> int:
        advance(0)
        return connection.auto_commit(template("links/remove"), ids=part, limit=limit)[0]["links"]

    batches = Batches(BATCH_LINKS)
    return sum(Batches(BATCH_LINKS // 10).split(lambda part: batches.drain(lambda limit: remove(limit, part)), ids))


def _patterns(connection: Connection, name: str, result: Result) -> list[Record]:
    """Return the stored patterns in the order of the result's rows."""
    stored = {pattern["row"]: pattern for pattern in connection.read(template("links/patterns"), name=name)}
    if {place: pattern["text"] for place, pattern in stored.items()} != dict(enumerate(r["text"] for r in result.rows)):
        raise _gone(name)
    return [stored[place] for place in range(len(result))]


def _carried_by(shape: Shape, patterns: list[Record], rows: list[list[Contributor]]) -> list[list[Any]]:
    from tspmg_neo4j.database.projecting.lookup import vertex_nodes

    names: dict[int, set[str]] = defaultdict(set)  # by the layout's position
    for position, vertex, _ in (one for row in rows for one in row):
        names[position * bool(shape.positions)].add(vertex)
    nodes = {position: vertex_nodes(shape.at(position), own) for position, own in names.items()}
    return [
        [pattern["id"], node, position, share]
        for pattern, row in zip(patterns, rows, strict=True)
        for position, vertex, share in row
        if (node := nodes[position * bool(shape.positions)].get(vertex))  # else it has been deleted since the read
    ]


def _stands_for(shape: Shape, patterns: list[Record], monitor: Monitor) -> list[list[Any]]:
    from tspmg_neo4j.database.projecting.lookup import item_nodes

    items: dict[Layout, dict[str, str]] = defaultdict(dict)
    for position, name, item in {tuple(item) for pattern in patterns for item in pattern["items"]}:
        items[shape.at(position)][name] = item
    nodes: dict[tuple[str, str], set[str]] = defaultdict(set)
    for layout, own in items.items():
        for name, found in item_nodes(layout, own).items():
            nodes[name, own[name]].update(found)
    # An item is deleted with all its relationships in one transaction, which must fit the server's memory.
    if crowded := sorted(name for (name, _), found in nodes.items() if len(found) > limits.MAX_LINKED_NODES):
        monitor.note(
            f"These items stand for over {limits.MAX_LINKED_NODES:,} nodes, and get no links: {listed(crowded)}."
        )
    return [[item, node] for (name, item), found in nodes.items() if name not in crowded for node in found]


def _check_size(links: int) -> None:
    if links > limits.MAX_LINKS:
        raise TooLargeError(
            f"That makes up to {links:,} links, and the limit is {limits.MAX_LINKS:,}. Link a run with fewer rows, or"
            " give a smaller ",
            Option("top"),
            ".",
        )


def _gone(name: str) -> TspmgError:
    return TspmgError(f"The run {listed([name])} was replaced or deleted while it was being linked.")
