"""Relationships from a stored run to the user's own nodes. They hold nothing of the node's properties."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from neo4j import Record

from tspmg_neo4j import limits
from tspmg_neo4j.database.describing.view_cypher import VertexLayout, ViewDefinition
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
_CARRIED_BY = "MERGE (own)-[link:CARRIED_BY {position: row[3]}]->(n) SET link.share = row[4]"
_STANDS_FOR = "MERGE (own)-[:STANDS_FOR]->(n)"
# An item's node need have no key. It is known by its labels, and by the properties that name items.
_MARK = "[labels(n)] + [name IN $properties | [one IN coalesce([] + n[name], []) | coalesce(toStringOrNull(one), '')]]"
Mark = list[list[str]]


class _NewLinks(NamedTuple):
    query: str
    rows: list[list[Any]]
    parameters: dict[str, Any]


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

    monitor = monitor or Monitor()
    top = LinkOptions.parse({"top": top}).top
    definition = require_view(view, "link").definition()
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
            carried = _carried_by(definition, patterns, rows)
            standing = _stands_for(definition, patterns, monitor)
            _check_size(sum(len(links.rows) for links in (*carried, standing)))
            items = {item for pattern in patterns for _, _, item in pattern["items"]}
            _remove(connection, [*(pattern["id"] for pattern in patterns), *items], advance)
            add = partial(_add, connection, name, patterns[0]["write"], advance)
            return LinkReport(sum(map(add, carried)), add(standing), exact)


def _add(connection: Connection, name: str, write_id: str, advance: Advance, links: _NewLinks) -> int:
    def add(rows: list[list[Any]]) -> int:
        advance(len(rows))
        added = connection.auto_commit(links.query, name=name, write=write_id, rows=rows, **links.parameters)
        if not added:
            raise _gone(name)
        return added[0]["links"]

    return sum(Batches(BATCH_LINKS).split(add, links.rows))  # one at a time, as they lock the same nodes


def remove_links(connection: Connection, advance: Advance) -> int:
    """Remove the links of all runs, and return their number."""
    with ids_held(connection):
        return _remove(connection, [own for (own,) in connection.read(template("links/linked"))], advance)


def _remove(connection: Connection, ids: list[str], advance: Advance) -> int:
    def remove(part: list[str], limit: int) -> int:
        advance(0)
        return connection.auto_commit(template("links/remove"), ids=part, limit=limit)[0]["links"]

    of_links = Batches(BATCH_LINKS)
    of_nodes = Batches(BATCH_LINKS // 10)
    return sum(of_nodes.split(lambda part: of_links.drain(partial(remove, part)), ids))


def _patterns(connection: Connection, name: str, result: Result) -> list[Record]:
    """Return the stored patterns in the order of the result's rows."""
    stored = {pattern["row"]: pattern for pattern in connection.read(template("links/patterns"), name=name)}
    texts = {place: pattern["text"] for place, pattern in stored.items()}
    if texts != dict(enumerate(row["text"] for row in result.rows)):
        raise _gone(name)
    return [stored[place] for place in range(len(result))]


def _carried_by(definition: ViewDefinition, patterns: list[Record], rows: list[list[Contributor]]) -> list[_NewLinks]:
    """Return the links to the vertices of each layout."""
    from tspmg_neo4j.database.projecting.lookup import keyed_nodes

    carriers: dict[VertexLayout, list[tuple[str, Contributor]]] = defaultdict(list)
    for pattern, row in zip(patterns, rows, strict=True):
        for contributor in row:
            carriers[definition.at(contributor.position)].append((pattern["id"], contributor))
    found = []
    for layout, own in carriers.items():
        nodes = keyed_nodes(layout, (contributor.vertex for _, contributor in own))
        links = [
            [pattern, nodes[vertex].id, nodes[vertex].key, position, share]
            for pattern, (position, vertex, share) in own
            if vertex in nodes  # else it has been deleted since the read
        ]
        is_same = f"{layout.vertex.test('n')} AND {layout.naming.key('n')} = row[2]"
        found.append(_NewLinks(template("links/add", is_same=is_same, merge=_CARRIED_BY), links, layout.parameters()))
    return found


def _stands_for(definition: ViewDefinition, patterns: list[Record], monitor: Monitor) -> _NewLinks:
    items = {}  # name → the element id of the run's node
    names: dict[VertexLayout, set[str]] = defaultdict(set)
    for pattern in patterns:
        for position, name, item in pattern["items"]:
            items[name] = item
            names[definition.at(position)].add(name)
    properties = sorted({name for layout in names for name in layout.storage.properties})
    nodes: dict[str, dict[str, Mark]] = defaultdict(dict)
    for layout, own in names.items():
        for name, marks in _marked_item_nodes(layout, own, properties).items():
            nodes[name] |= marks
    # An item is deleted with all its relationships in one transaction, which must fit the server's memory.
    crowded = sorted(name for name, marks in nodes.items() if len(marks) > limits.MAX_LINKED_NODES)
    if crowded:
        monitor.note(
            f"These items stand for over {limits.MAX_LINKED_NODES:,} nodes, and get no links: {listed(crowded)}."
        )
    links = [
        [items[name], node, mark]
        for name, marks in nodes.items()
        if name not in crowded
        for node, mark in marks.items()
    ]
    query = template("links/add", is_same=f"{_MARK} = row[2]", merge=_STANDS_FOR)
    return _NewLinks(query, links, {"properties": properties})


def _marked_item_nodes(layout: VertexLayout, names: set[str], properties: list[str]) -> dict[str, dict[str, Mark]]:
    """Return, for each name, the element ids and the marks of the nodes that it stands for."""
    from tspmg_neo4j.database.projecting.lookup import item_nodes

    ids = list({node for nodes in item_nodes(layout, names).values() for node in nodes})
    query = template("links/marks", mark=_MARK)
    pages = Batches(BATCH_LINKS).map(lambda part: layout.read(query, ids=part, properties=properties)[0]["marks"], ids)
    marks = dict(chain.from_iterable(pages))
    # A mark is that of an item's node only if the id stood for the item both before and after it was read.
    found = item_nodes(layout, names, among=list(marks)) if marks else {}
    return {name: {node: marks[node] for node in nodes} for name, nodes in found.items()}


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
