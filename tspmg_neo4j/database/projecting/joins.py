"""Follows a route of several relationships on the client, from each node's own relationships.

So a hub costs the server only its degree, and the client knows the size of a join before it makes it.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from tspmg_neo4j import limits
from tspmg_neo4j.database.describing.checks import VertexError
from tspmg_neo4j.database.describing.routes import Element, Route, Step, backward, parameters_of, route_text, written
from tspmg_neo4j.database.projecting import pages
from tspmg_neo4j.database.projecting.footprint import EDGE_BYTES, Footprint
from tspmg_neo4j.database.projecting.transaction_arrays import joined
from tspmg_neo4j.database.session import schema
from tspmg_neo4j.database.session.batches import Batches
from tspmg_neo4j.database.session.connection import Connection
from tspmg_neo4j.database.session.queries import template
from tspmg_neo4j.errors import TooLargeError
from tspmg_neo4j.graph.columns import distinct
from tspmg_neo4j.runtime.arrays import Array, Mask, entry_places, offsets_of

_ID_BYTES = 40  # of a number and its place in the arrays; the text of an id is already in memory when it is counted


class HubError(VertexError, TooLargeError):
    """A route has too many matches, most of all through one node."""


class _Links(NamedTuple):
    """Relationships, by the numbers of their ends. They have numbers of their own only where those are needed."""

    sources: Array
    targets: Array
    relationships: Array

    def where(self, chosen: Array) -> "_Links":
        return _Links(*(column[chosen] for column in self))


class Joiner:
    """Numbers nodes by their element ids, and reads each step from each node only once."""

    def __init__(self, connection: Connection, footprint: Footprint) -> None:
        self._connection, self._footprint = connection, footprint
        self._nodes: dict[str, int] = defaultdict(count().__next__)
        self._relationships: dict[str, int] = defaultdict(count().__next__)
        self._read: dict[tuple[Step, bool], tuple[Array, _Links]] = {}

    def __len__(self) -> int:
        return len(self._nodes)

    def number(self, ids: Sequence[str]) -> Array:
        return _numbered(self._nodes, ids)

    def ids(self, nodes: Array) -> list[str]:
        return np.fromiter(self._nodes, object, len(self))[nodes].tolist()

    def among(self, nodes: Array) -> Mask:
        """Return a mask over all nodes so far."""
        return np.bincount(nodes, minlength=len(self)) > 0

    def matches(
        self, route: Route, starts: Array, ends: Array | None = None, once: bool = False
    ) -> tuple[Array, Array]:
        """Return the first and last node of each match, as Cypher matches: no relationship is used twice in one.

        With `once`, a pair of ends may be listed once only, and a node that is both ends may be left out.
        """
        # Two steps along one relationship return to where they started.
        harmless = once and len(route) == 2
        clashes = [(a, b) for b in range(len(route)) for a in range(b) if route[a].overlaps(route[b]) and not harmless]
        steps = self._steps(route, starts, ends, {at for pair in clashes for at in pair})
        origins, here, first = steps[0]
        used = {0: first}
        for at, links in enumerate(steps[1:], 1):
            used = {a: used[a] for a, b in clashes if a < at <= b}
            if once and not used:
                pairs = distinct(origins.astype(np.int64) << 32 | here)
                origins, here = (pairs >> 32).astype(np.int32), pairs.astype(np.int32)
            links = links.where(np.argsort(links.sources, kind="stable"))
            degrees = np.bincount(links.sources, minlength=len(self))
            self._check_size(route, np.bincount(here, minlength=len(self)), degrees)
            counts = degrees[here]
            links = links.where(entry_places(counts, offsets_of(degrees)[here]))
            origins, used = np.repeat(origins, counts), {a: np.repeat(own, counts) for a, own in used.items()}
            fresh = (origins != links.targets) | (not harmless or not route[0].overlaps(route[1]))
            for earlier in (a for a, b in clashes if b == at):
                fresh &= used[earlier] != links.relationships
            used[at] = links.relationships
            origins, here, used = origins[fresh], links.targets[fresh], {a: own[fresh] for a, own in used.items()}
            self._footprint.add(0)
        return origins, here

    def check_for_server(self, route: Route, starts: Array) -> None:
        """Refuse a route that would be too much for the server to follow from each start, dead ends included."""
        ways: Array = np.bincount(starts)
        for step in route:
            links = self._links(step, np.flatnonzero(ways), False)
            ways = np.pad(ways, (0, len(self) - len(ways)))
            self._check_size(route, ways, np.bincount(links.sources, minlength=len(self)))
            ways = np.bincount(links.targets, ways[links.sources])

    def _steps(self, route: Route, starts: Array, ends: Array | None, told_apart: set[int]) -> list[_Links]:
        """Read the relationships of each step, and keep those from which the route can be finished."""
        steps, frontier = [], starts
        for at, step in enumerate(route):
            if ends is not None and 0 < at == len(route) - 1 and step.node == Element():
                # From the far end, the same step has often been read already: for the way there, or to the holders.
                back = self._links(backward(route)[0], ends, at in told_apart)
                steps.append(_Links(back.targets, back.sources, back.relationships))
            else:
                steps.append(self._links(step, frontier, at in told_apart))
                frontier = steps[-1].targets
        for at in reversed(range(len(steps))):
            if ends is not None:
                steps[at] = steps[at].where(self.among(ends)[steps[at].targets])
            ends = steps[at].sources
        return steps

    def _links(self, step: Step, nodes: Array, told_apart: bool) -> _Links:
        done, known = self._read.get((step, told_apart), (joined([]), _Links(*[joined([])] * 3)))
        missing = np.flatnonzero(self.among(nodes) & ~self.among(done)).astype(np.int32)
        ids, parts = self.ids(missing), [known]
        query = template("view/step", step=step.cypher("r", "m"), relationship="elementId(r)" if told_apart else "null")

        def read(batch: range) -> tuple[Array, list[str], list[str]]:
            [found] = self._connection.read(query, ids=ids[batch.start : batch.stop], **parameters_of((step,)))
            return missing[batch.start + pages.numbers(found["rows"])], found["targets"], found["relationships"]

        for sources, targets, own in Batches(pages.PAGE_NODES).map(read, range(len(ids))):
            parts.append(_Links(sources, self.number(targets), _numbered(self._relationships, own) if own else sources))
            self._footprint.add(len(sources) * _ID_BYTES)
        known = _Links(*map(joined, zip(*parts, strict=True)))
        self._read[step, told_apart] = joined([done, missing]), known
        return known.where(self.among(nodes)[known.sources])

    def _check_size(self, route: Route, arriving: Array, leaving: Array) -> None:
        through = arriving * leaving
        total, hub = int(through.sum()), through.argmax() if len(through) else 0
        if total <= limits.MAX_FRAGMENT_MATCHES and self._footprint.has_room(total * EDGE_BYTES):
            return
        limit = (
            f"the limit of {limits.MAX_FRAGMENT_MATCHES:,}"
            if total > limits.MAX_FRAGMENT_MATCHES
            else "the client's memory holds"
        )
        opening = f"{route_text(route)} has about {total:,} matches, which is more than {limit}. The most lead through "
        sizes = f", with {arriving[hub]:,.0f} ways in and {leaving[hub]:,} ways out. "
        cure = "Leave such nodes out with a WHERE{}, or make them a position of a path view, which joins nothing."
        name, example = self._describe(self.ids(np.array([hub]))[0])
        raise HubError(
            opening + name + sizes + cure.format(example),
            anonymous=TooLargeError(opening + "one node" + sizes + cure.format("")),
        )

    def _describe(self, node: str) -> tuple[str, str]:
        """Return a node as a user would find it, and a condition that leaves it out."""
        keys = schema.unique_keys(self._connection)
        for labels, properties in self._connection.read(template("view/node"), id=node, names=[*keys.values(), "name"]):
            shown = "".join(f":{written(label)}" for label in labels)
            for name in (*(keys[label] for label in labels if label in keys), "name"):
                if (value := dict(properties).get(name)) is not None:
                    return (
                        f"({shown} {{{written(name)}: {value!r}}})",
                        f", as in (x WHERE x.{written(name)} <> {value!r})",
                    )
            return f"the node ({shown}) with the element id {node}", ""
        return f"the node with the element id {node}", ""


def _numbered(numbers: dict[str, int], ids: Sequence[str]) -> Array:
    return np.fromiter(map(numbers.__getitem__, ids), np.int32, len(ids))
