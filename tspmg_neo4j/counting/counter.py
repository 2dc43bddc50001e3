"""What the search asks of the data: counts by holder, supports, and the prefix tasks that find them."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from tspmg_neo4j.arrays import Array, Floats, Ids, Offsets
from tspmg_neo4j.counting.holdings import Holdings, Itemset
from tspmg_neo4j.counting.layers import Layer, column_sums, select
from tspmg_neo4j.counting.links import Edges, scatter
from tspmg_neo4j.counting.routes import Arithmetic, Routes
from tspmg_neo4j.counting.tasks import Block, Extensions, Stage, extend
from tspmg_neo4j.crew import Crew
from tspmg_neo4j.hashing import distinct_rows

_GRAPH_BLOCK, _LIST_BLOCK = 512, 4096  # prefixes in a task. Cutting by cost at most doubles that
_BLOCK_ENTRIES, _ENTRIES_PER_VERTEX = 1 << 24, 40  # most entries in a task's flow: whichever allows more
_SHARED_ROWS = 20_000  # from this many rows on, threads can share one task
_BLOCK_CELLS = 1 << 23  # most cells in its scores


class Counter:
    """Counts patterns over a graph, over listed paths, or over a weighted sample."""

    def __init__(self, routes: Routes, holdings: Holdings, crew: Crew) -> None:
        self.routes, self.holdings, self.crew = routes, holdings, crew
        self.length = routes.length
        # Rows are listed, and each holder is one transaction, so no count exceeds 1.
        self.over_sequences = not routes.edges and len(holdings.offsets) == len(holdings.transactions.offsets)
        self._items: dict[Itemset, Layer] = {}

    @cached_property
    def _through(self) -> list[Array]:
        if self.over_sequences:
            return [self.routes.factors[0]] * (self.length + 1)
        return self.routes.through([np.diff(self.holdings.offsets)] * (self.length + 1))

    @cached_property
    def total(self) -> Any:
        """The weight of all sequences: an `int` if supports are whole, else a `float`."""
        return self.routes.tidy((self._through[0] * self.routes.at(0, np.diff(self.holdings.offsets))).sum()).item()

    @cached_property
    def least_support(self) -> float:
        """No support above 0 is smaller."""
        return float(np.prod([factor.min(initial=np.inf) for factor in self.routes.factors]))

    @cached_property
    def _uses(self) -> Offsets:
        holders = len(self.holdings.offsets) - 1
        if self.routes.holders is None:
            return np.ones(holders, np.int64)
        return np.bincount(self.routes.holders.ravel(), minlength=holders)

    @cached_property
    def _shared_routes(self) -> Any:
        return self.crew.share(self.routes)

    def by_holder(self, by_row: Sequence[Array]) -> Floats:
        """Return [position, holder] → the sum of that position's values over the rows in which the holder stands."""
        if (stands := self.routes.holders) is None:
            return np.stack(by_row, dtype=np.float64)
        sums = np.zeros((len(by_row), len(self.holdings.offsets) - 1))
        self.crew.map(
            lambda q: scatter(stands[q], by_row[q].astype(np.float64, copy=False), sums=sums[q]), range(len(sums))
        )
        return sums

    def items(self, required: Itemset) -> Layer:
        """Return the layer with a column for every item i, which counts `required` ∪ {i}."""
        if required not in self._items:
            rows = self.holdings.items(required, self.crew)
            self._items[required] = Layer.of_occurrences(rows, self.holdings.item_count, self.crew)
        return self._items[required]

    def select(self, layer: Layer, kept: Array) -> Layer:
        """Return a layer of only the columns `kept`."""
        return select(layer.rows, layer.labels, kept, self._uses, self.crew)

    def tally(self, itemsets: Sequence[Itemset]) -> Layer:
        """Return a layer with a column for each of the distinct `itemsets`. The empty one counts all transactions."""
        labels = np.arange(len(itemsets), dtype=np.int32)
        rows = self.holdings.by_holder(self.holdings.matches(itemsets, self.crew))
        return select(rows, labels, labels, self._uses, self.crew)

    def walks(self, counts: Sequence[Array]) -> list[list[Array]]:
        """Return the weight of the walks that arrive at each row, and of those that go on from it."""
        routes = self.routes
        weighted = [routes.at(position, count) * routes.factors[position] for position, count in enumerate(counts)]
        return self.crew.map(lambda backward: routes.sweep(weighted, backward=backward), (False, True))

    @cached_property
    def hops(self) -> list["Counter"]:
        """For each hop, a counter of the itemsets at its two ends, whatever stands elsewhere.

        It counts walks too, so on a graph with short cycles its supports are upper bounds.
        """
        routes = self.routes
        before, after = self.walks([np.diff(self.holdings.offsets)] * (self.length + 1))
        edges = routes.edges and Edges(routes.edges.outward, routes.edges.inward)
        counters = []
        for hop in range(self.length):
            factors = [before[hop] * routes.factors[hop], after[hop + 1] * routes.factors[hop + 1]]
            holders = None if routes.holders is None else routes.holders[hop : hop + 2]
            counters.append(Counter(Routes(1, factors, Arithmetic.FRACTIONS, edges, holders), self.holdings, self.crew))
        return counters

    def block_size(self, columns: int) -> int:
        """Return the most prefixes that one task takes, to score so many columns."""
        return max(1, min(_GRAPH_BLOCK if self.routes.edges else _LIST_BLOCK, _BLOCK_CELLS // max(1, columns)))

    def cut(self, stage: Stage, prefixes: Ids, columns: int) -> list[slice]:
        """Cut sorted prefixes into blocks of about equal cost: a multiple of the crew's hands, as far as they go."""
        count, depth = prefixes.shape
        if depth == 0:
            return [slice(0, count)]
        entries = stage.layers[depth - 1].reach[prefixes[:, -1]]
        room = max(_BLOCK_ENTRIES, _ENTRIES_PER_VERTEX * self.routes.rows) if self.routes.edges else np.inf
        needed = max(count / self.block_size(columns), entries.sum() / room)
        if needed <= 1 and self._shares_a_task:  # every task passes over all rows, however few its prefixes
            return [slice(0, count)]
        blocks = int(np.ceil(needed / self.crew.hands)) * self.crew.hands
        costs = np.cumsum(entries + entries.mean() + 1)  # a rare prefix still fills a lane
        cuts = np.unique(np.r_[0, np.searchsorted(costs, costs[-1] * np.arange(1, blocks) / blocks, "right"), count])
        return [slice(*ends) for ends in pairwise(cuts.tolist())]

    @property
    def _shares_a_task(self) -> bool:
        """Fractions would be summed in an order that depends on the number of threads."""
        return self.crew.local and self.routes.whole and self.routes.rows >= _SHARED_ROWS

    def extend(self, stage: Any, blocks: Sequence[Block]) -> list[Extensions]:
        """Run a prefix task for each block, over a stage that the crew has shared."""
        if len(blocks) == 1 and self._shares_a_task and self.crew.threads > 1:
            return [extend(self.routes, stage, blocks[0], self.crew.halt, self.crew)]
        return self.crew.deal(extend, (self._shared_routes, stage), blocks)

    def supports(self, itemsets: Sequence[Itemset], patterns: Array) -> Array:
        """Return the support of each row of `patterns`, whose entries index the distinct `itemsets`."""
        if not len(patterns):
            return self.routes.tidy(np.zeros(0))
        if self.routes.edges and self.routes.edges.undirected:
            # A pattern and its mirror image have one support. Putting the rarer end last leaves fewer prefixes.
            popularity = np.bincount(patterns[:, [0, -1]].ravel()) * len(itemsets)
            first, last = (popularity[ends] - ends for ends in (patterns[:, 0], patterns[:, -1]))
            patterns = np.where((first < last)[:, None], patterns[:, ::-1], patterns)
        once, copies = distinct_rows(patterns)
        used, places = np.unique(patterns[once], return_inverse=True)
        stage = Stage([self.tally([itemsets[index] for index in used])] * (self.length + 1), [])
        order = np.lexsort(places.T[::-1])
        columns = places[order].astype(np.int32)
        fresh = np.r_[True, (columns[1:, :-1] != columns[:-1, :-1]).any(axis=1)]
        prefix_of, heads = np.cumsum(fresh) - 1, np.r_[np.flatnonzero(fresh), len(fresh)]
        prefixes = columns[fresh, :-1]
        blocks = []
        for cut in self.cut(stage, prefixes, len(np.unique(columns[:, -1]))):
            rows = slice(heads[cut.start], heads[cut.stop])
            last, places = np.unique(columns[rows, -1], return_inverse=True)
            blocks.append(Block(prefixes[cut], last, picks=(prefix_of[rows] - cut.start, places)))
        found = np.concatenate([values for _, _, values in self.extend(self.crew.share(stage), blocks)])
        supports = np.empty_like(found)
        supports[order] = found
        return supports[copies]

    @cached_property
    def standing(self) -> Floats:
        """For each position and holder, the weight of the sequences that have one given transaction of it there."""
        return self.by_holder(self._through)

    def marginals(self, itemsets: Sequence[Itemset]) -> Floats:
        """Return [position, itemset] → its frequency there, whatever stands elsewhere."""
        rows = self.holdings.by_holder(self.holdings.matches(itemsets, self.crew))
        return np.stack(column_sums(rows, len(itemsets), self.standing, self.crew)) / self.total
