"""Tries a view on a small part of the database, before it is suggested."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np
from neo4j.exceptions import DriverError, Neo4jError

from tspmg_neo4j.database.describing.binding import bound
from tspmg_neo4j.database.describing.dead_ends import Reach
from tspmg_neo4j.database.describing.routes import Condition, Route
from tspmg_neo4j.database.describing.view_cypher import VertexLayout, ViewDefinition
from tspmg_neo4j.database.projecting import transaction_arrays
from tspmg_neo4j.database.projecting.footprint import Footprint
from tspmg_neo4j.database.projecting.pages import faults_traced, read_pages
from tspmg_neo4j.database.projecting.projection import project
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.monitor import Advance, Monitor

_VERTICES = 1_000  # that a trial reads
_STARTS = 500
_MATCHES = 20_000  # that are kept after each step of a hop


class RefusedError(Exception):
    """The view would be refused, for the reason `refusal`."""

    def __init__(self, refusal: TspmgError) -> None:
        self.refusal = refusal


@dataclass(frozen=True)
class _Among(Condition):
    """Keeps a view to the nodes whose element ids are its value."""

    def cypher(self, variable: str) -> str:
        return f"elementId({variable}) IN ${self.slot}"


class _Silent(Monitor):
    """A trial is no run of the user's."""

    @contextmanager
    def display(self, name: str, total: float | None) -> Iterator[Advance]:
        yield lambda _: None

    def note(self, message: str) -> None:
        pass


def some_transactions(layout: VertexLayout) -> Transactions:
    """Read the first few transactions of a position, wherever they are."""
    ids = Reach(layout, () if layout.on else layout.via).facts("[elementId(n)]", most=_VERTICES)
    with _refusals(), faults_traced():
        cells = (page.cells for page in read_pages(layout.at_holders(), ids) if page.cells)
        return transaction_arrays.gather(layout.storage, cells, check=True).transactions


def items_on_paths(definition: ViewDefinition, hop: Route) -> list[str]:
    """Run a view of one hop on some vertices that it joins.

    Return their commonest items, or none unless some edge has items at both ends.
    """
    ids = _joined(definition, hop)
    if not ids:
        return []
    among = _Among("", "IN", "", ids, "", "")
    monitor = _Silent()
    with _refusals():
        whole = bound(definition)
        layouts = [replace(one, vertex=replace(one.vertex, conditions=(among,))) for one in whole.layouts]
        graph = project(replace(whole, layouts=tuple(layouts)), monitor, Footprint(monitor, False))
    return commonest_items(graph.transactions) if _has_path_with_items(graph) else []


def commonest_items(table: Transactions) -> list[str]:
    return table.items.take(np.argsort(-np.bincount(table.members), kind="stable")[:5]).to_pylist()


def _joined(definition: ViewDefinition, hop: Route) -> list[str]:
    """Return the element ids of some vertices at the two ends of the hop, where both have transactions."""
    first = definition.at(0)
    steps = (f"MATCH (n){step.cypher('r', 'm')} WITH DISTINCT origin, m AS n LIMIT $most" for step in hop)
    query = first.query(
        "schema/joined",
        first=hop[0].cypher("r", "m"),
        first_holders=first.holders,
        steps="\n".join(steps),
        last_holders=definition.at(1).holders,
    )
    [(pairs,)] = first.read(query, starts=_STARTS, most=_MATCHES)
    return [*islice(dict.fromkeys(chain.from_iterable(pairs)), _VERTICES)]


def _has_path_with_items(graph: GraphData) -> bool:
    first, last = (np.diff(graph.transactions.offsets[graph.transaction_offsets[at]]) > 0 for at in (0, -1))
    edges = graph.edges[0]
    return bool((np.repeat(first, np.diff(edges.offsets)) & last[edges.targets]).any())


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except TspmgError as error:
        if isinstance(error.__cause__, Neo4jError | DriverError):  # the server's fault, not the view's
            raise
        raise RefusedError(error) from None
