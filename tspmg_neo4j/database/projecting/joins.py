"""Reads a route of several relationships as each node's own relationships, which the client then joins.

So a hub costs the server only its degree, and the client knows the size of a join before it makes it.
"""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import combinations, count
from typing import Any

import numpy as np
import pyarrow as pa

from tspmg_neo4j import limits
from tspmg_neo4j.database.describing import expressions
from tspmg_neo4j.database.describing.routes import Element, Route, Step, backward, parameters_of, route_words, written
from tspmg_neo4j.database.projecting import pages
from tspmg_neo4j.database.projecting.footprint import EDGE_BYTES, Footprint
from tspmg_neo4j.database.session import schema
from tspmg_neo4j.database.session.batches import Batches
from tspmg_neo4j.database.session.connection import Connection
from tspmg_neo4j.database.session.queries import quote, template
from tspmg_neo4j.errors import Private, TooLargeError, TspmgError
from tspmg_neo4j.graph.chains import NO_IDS, Chain, Links, Matches
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.graph.weights import weight_error
from tspmg_neo4j.runtime.arrays import Array, Mask

_ID_BYTES = 40  # of a number and its place in the arrays; the text of an id is already in memory when it is counted


class Joiner:
    """Numbers nodes by their element ids, and reads each step from each node only once."""

    def __init__(self, connection: Connection, footprint: Footprint, keys: Mapping[str, str] | None = None) -> None:
        """`keys` has, for some labels, the property that names their nodes in place of a unique one."""
        self._connection = connection
        self._footprint = footprint
        self._keys = dict(keys or {})
        self._nodes: dict[str, int] = defaultdict(count().__next__)
        self._relationships: dict[str, int] = defaultdict(count().__next__)
        self._read: dict[tuple[Step, bool], tuple[Array, Links]] = {}  # with the nodes from which they were read

    def __len__(self) -> int:
        return len(self._nodes)

    def number(self, ids: Sequence[str]) -> Array:
        return _numbered(self._nodes, ids)

    def ids(self, nodes: Array) -> list[str]:
        return np.fromiter(self._nodes, object, len(self))[nodes].tolist()

    def among(self, nodes: Array) -> Mask:
        """Return a mask over all nodes so far."""
        return np.bincount(nodes, minlength=len(self)) > 0

    def names(self, nodes: Array, keys: dict[str, str] | None = None) -> pa.LargeStringArray:
        """Return each node as `Label:key`, or else with its element id. `keys` has the only key properties to read."""
        ids = self.ids(nodes) if len(nodes) else []
        query = template("view/node_names")
        if keys is None:
            keys = schema.unique_keys(self._connection) | self._keys

        def read(batch: range) -> list[str]:
            names = ids[batch.start : batch.stop]  # which stay for nodes that have been deleted
            [(rows, found)] = self._connection.read(query, ids=names, keys=keys)
            for row, name in zip(rows, found, strict=True):
                names[row] = name
            return names

        batches = Batches(pages.PAGE_NODES).map(read, range(len(ids)))
        return pa.array([name for names in batches for name in names], TEXT)

    def matches(self, route: Route, starts: Array) -> tuple[Array, Array]:
        """Return the first and last node of each match, as Cypher matches: no relationship is used twice in one."""
        matches = self._followed(route, self._chain(route, starts, None, _clashes(route)), merge=False, weigh=False)
        return matches.origins, matches.ends

    def hop(self, route: Route, starts: Array, ends: Array, weigh: bool) -> tuple[Chain, Matches]:
        """Return the steps of a hop, and its matches. Those with the same ends may have become one."""
        # Two steps along one relationship return to where they started, so they need not be told apart.
        may_return = len(route) == 2 and bool(_clashes(route))
        chain = self._chain(route, starts, ends, () if may_return else _clashes(route))
        matches = self._followed(route, chain, merge=True, weigh=weigh)
        chosen = matches.origins != matches.ends if may_return else slice(None)
        weights = matches.weights[chosen] if weigh else matches.weights
        return chain, Matches(matches.origins[chosen], matches.ends[chosen], weights)

    def check_for_server(self, route: Route, starts: Array) -> None:
        """Refuse a route that would be too much for the server to follow from each start, dead ends included."""
        ways: Array = np.bincount(starts)
        for step in route:
            links = self._links(step, np.flatnonzero(ways), told_apart=False)
            ways = np.pad(ways, (0, len(self) - len(ways)))
            self._check_size(route, ways, np.bincount(links.sources, minlength=len(self)))
            ways = np.bincount(links.targets, ways[links.sources])

    def _followed(self, route: Route, chain: Chain, merge: bool, weigh: bool) -> Matches:
        stages = chain.follow(len(self), merge=merge, weigh=weigh, check=partial(self._check_size, route))
        return deque(stages, maxlen=1).pop()

    def _chain(self, route: Route, starts: Array, ends: Array | None, clashes: tuple[tuple[int, int], ...]) -> Chain:
        """Read the relationships of each step, and keep those from which the route can be finished."""
        told_apart = {at for pair in clashes for at in pair}
        steps = []
        frontier = starts
        for at, step in enumerate(route):
            if ends is not None and 0 < at == len(route) - 1 and step.node == Element():
                # From the far end, the same step has often been read already: for the way there, or to the holders.
                steps.append(self._links(backward(route)[0], ends, at in told_apart).turned())
            else:
                steps.append(self._links(step, frontier, at in told_apart))
                frontier = steps[-1].targets
        last = np.ones(len(self), bool) if ends is None else self.among(ends)
        chain = Chain(tuple(steps), clashes).arriving(last).leaving(self.among(starts))
        return chain._replace(steps=tuple(map(self._weighty, route, chain.steps)))

    def _weighty(self, step: Step, links: Links) -> Links:
        """Drop the links that weigh 0, and refuse any whose weight is none."""
        if not step.weight:
            return links
        wrong = np.flatnonzero(links.weights < 0)
        if len(wrong):
            raise self._weight_error(step, np.array([links.sources[wrong[0]], links.targets[wrong[0]]]))
        return links.where(links.weights > 0)

    def _weight_error(self, step: Step, ends: Array) -> TspmgError:
        assert step.weight
        source, target = self.ids(ends)
        value = f"r.{quote(step.weight)}"
        found = self._ask(step, [source], "null", weight=f"[{expressions.weight(value)}, {value}]")
        pairs = zip(found["targets"], found["weights"], strict=True)
        wrong = next((value for other, (weight, value) in pairs if other == target and weight < 0), None)
        first, second = self.names(ends[::-1] if step.orientation == "REVERSE" else ends).to_pylist()
        return weight_error(wrong, (first, second), f'the property "{step.weight}"')

    def _links(self, step: Step, nodes: Array, told_apart: bool) -> Links:
        done, known = self._read.get((step, told_apart), (NO_IDS, Links(NO_IDS, NO_IDS)))
        missing = np.flatnonzero(self.among(nodes) & ~self.among(done)).astype(np.int32)
        ids = self.ids(missing)
        relationship = "elementId(r)" if told_apart else "null"
        weight = expressions.weight(f"r.{quote(step.weight)}") if step.weight else "null"

        def read(batch: range) -> tuple[int, Any]:
            return batch.start, self._ask(step, ids[batch.start : batch.stop], relationship, weight)

        parts = [known]
        for start, found in Batches(pages.PAGE_NODES).map(read, range(len(ids))):
            sources = missing[start + pages.numbers(found["rows"])]
            relationships = _numbered(self._relationships, found["relationships"])
            parts.append(
                Links(sources, self.number(found["targets"]), relationships, np.array(found["weights"], float))
            )
            self._footprint.add(len(sources) * _ID_BYTES)
        known = Links(*map(np.concatenate, zip(*parts, strict=True)))
        self._read[step, told_apart] = np.r_[done, missing], known
        return known.where(self.among(nodes)[known.sources])

    def _ask(self, step: Step, ids: list[str], relationship: str, weight: str) -> Any:
        query = template("view/step", step=step.cypher("r", "m"), relationship=relationship, weight=weight)
        return self._connection.read(query, ids=ids, **parameters_of((step,)))[0]

    def _check_size(self, route: Route, arriving: Array, leaving: Array) -> None:
        self._footprint.add(0)
        through = arriving * leaving
        total = int(through.sum())
        if total > limits.MAX_FRAGMENT_MATCHES:
            limit = f"the limit of {limits.MAX_FRAGMENT_MATCHES:,}"
        elif total and not self._footprint.has_room(total * EDGE_BYTES):
            limit = "the client's memory holds"
        else:
            return
        hub = through.argmax()
        name, example = self._describe(self.ids(np.array([hub]))[0])
        raise TooLargeError(
            route_words(route),
            f" has about {total:,} matches, which is more than {limit}. The most lead through ",
            Private(name, "one node"),
            f", with {arriving[hub]:,.0f} ways in and {leaving[hub]:,} ways out. Leave such nodes out with a WHERE",
            Private(example),
            ", or make them a position of a path view, which joins nothing.",
        )

    def _describe(self, node: str) -> tuple[str, str]:
        """Return a node as a user would find it, and a condition that leaves it out."""
        keys = schema.unique_keys(self._connection)
        found = self._connection.read(template("view/node"), id=node, names=[*keys.values(), "name"])
        if not found:
            return f"the node with the element id {node}", ""
        labels = found[0]["labels"]
        properties = dict(found[0]["properties"])
        shown = "".join(f":{written(label)}" for label in labels)
        for name in (*(keys[label] for label in labels if label in keys), "name"):
            value = properties.get(name)
            if value is not None:
                return f"({shown} {{{written(name)}: {value!r}}})", f", as in (x WHERE x.{written(name)} <> {value!r})"
        return f"the node ({shown}) with the element id {node}", ""


def _clashes(route: Route) -> tuple[tuple[int, int], ...]:
    """Return the pairs of steps that one relationship could both serve."""
    return tuple((one, other) for one, other in combinations(range(len(route)), 2) if route[one].overlaps(route[other]))


def _numbered(numbers: dict[str, int], ids: Sequence[str]) -> Array:
    return np.fromiter(map(numbers.__getitem__, ids), np.int32, len(ids))
