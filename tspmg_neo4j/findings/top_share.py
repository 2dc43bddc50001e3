"""The one node through which most of a pattern's support passes: a vertex, or a node inside a hop."""

from functools import partial
from typing import NamedTuple

import numpy as np

from tspmg_neo4j.counting.carriers import Carriers
from tspmg_neo4j.rows.builder import RowBuilder
from tspmg_neo4j.rows.shares import shares_of, top_vertices
from tspmg_neo4j.runtime.arrays import Ids


class TopNode(NamedTuple):
    name: str
    share: float
    position: int | None  # at which it mostly stands. `None` if a hop passes through it


class TopNodes:
    """Traces each pattern once."""

    def __init__(self, builder: RowBuilder) -> None:
        self._builder = builder
        self._evidence = builder.evidence
        self._known: dict[tuple[int, ...], TopNode] = {}

    def of(self, patterns: Ids) -> list[TopNode]:
        keys = list(map(tuple, patterns.tolist()))
        fresh = [key for key in keys if key not in self._known]
        if fresh:
            counter = self._builder.counter
            carriers = counter.carriers(self._builder.catalogue.distinct(np.array(fresh))[0])
            self._known.update(zip(fresh, counter.trace(partial(self._trace, carriers), fresh), strict=True))
        return [self._known[key] for key in keys]

    def _trace(self, carriers: Carriers, pattern: tuple[int, ...]) -> TopNode:
        identities = self._evidence.identities
        counts = carriers.counts([self._builder.catalogue.itemsets[number] for number in pattern])
        weights = carriers.weights(counts, len(identities))
        shares = shares_of(weights)
        (top,) = top_vertices(shares, identities, 1)
        return TopNode(self._evidence.name(top), float(shares[top]), int(weights[:, top].argmax()))
