"""What the search asks of the data: count matrices, bounds, supports, and the prefix tasks that find them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tspmg_neo4j.counting.arithmetic import Arithmetic, Numbers
from tspmg_neo4j.counting.carriers import Carriers, Holding
from tspmg_neo4j.counting.index import Itemset, TransactionIndex
from tspmg_neo4j.counting.influence import Influence
from tspmg_neo4j.counting.matrices import CountMatrix, column_sums, select
from tspmg_neo4j.counting.paths import Paths
from tspmg_neo4j.counting.tasks import Block, Task
from tspmg_neo4j.errors import TooLargeError
from tspmg_neo4j.runtime import work
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Offsets, each_once
from tspmg_neo4j.runtime.executor import Executor
from tspmg_neo4j.runtime.hashing import distinct_rows
from tspmg_neo4j.runtime.tolerances import SLACK

Shared = TypeVar("Shared")
Extensions = tuple[Array, Array, Array]  # prefix, column, and a support at the last position or else a bound

_BLOCK_ENTRIES, _ENTRIES_PER_STATE = 1 << 24, 40  # most entries in a task's flow: whichever allows more
_SHARED_STATES = 20_000  # from this many states on, threads can share one task
_TRACED_AT_ONCE = 0.02  # work
_BLOCK_CELLS = 1 << 23  # most cells in its scores


class UpperBounds(NamedTuple):
    """Bounds that hold for every pattern whose itemsets each contain a column of their position's matrix."""

    weights: list[Floats]  # position → holder → what one count there can add to a support
    ahead: list[Floats]  # position → state → its own factor times all that can follow it
    columns: list[Floats]  # position → column → the most support that a pattern with it can have


class Columns(NamedTuple):
    """The count matrices of one search, as `Counter.extend` takes them."""

    matrices: Sequence[CountMatrix]
    shared: Any  # what stands for them and for `UpperBounds.ahead` where the tasks run


def sharing(by_position: Sequence[Shared]) -> Iterator[tuple[Shared, list[int]]]:
    """Yield each distinct object with the positions that use it, so that one pass over it serves them all."""
    for one in dict.fromkeys(by_position):
        yield one, [position for position, other in enumerate(by_position) if other is one]


class Counter:
    """Counts patterns over a graph, over listed paths, or over a weighted sample."""

    def __init__(
        self,
        paths: Paths,
        indexes: Sequence[TransactionIndex],
        executor: Executor,
        numbers: Numbers,
        owners: Ids | None = None,
    ) -> None:
        """`indexes` gives each position its transactions. All number their holders and their items alike.

        `owners` gives each holder's vertex, unless the holders are the vertices.
        """
        self._owners = owners
        self._paths, self._indexes, self._executor = paths, indexes, executor
        self.length, self.clock, self._holders = paths.length, executor.clock, len(indexes[0].offsets) - 1
        least = np.prod([factor.min(initial=np.inf, where=factor > 0) for factor in paths.factors])
        self.arithmetic = Arithmetic(numbers, paths.addends, float(least))
        self._items: dict[tuple[TransactionIndex, Itemset], CountMatrix] = {}
        self._hops: dict[int, Counter] = {0: self} if self.length == 1 else {}

    @classmethod
    def cheapest(
        cls, paths: Paths, indexes: Sequence[TransactionIndex], executor: Executor, owners: Ids | None = None
    ) -> "Counter":
        """Return a counter with the cheapest arithmetic that is exact."""
        counter, walks = (
            partial(cls, paths, indexes, executor, owners=owners),
            paths.walks([index.sizes for index in indexes]),
        )
        if not np.isfinite(walks):
            raise TooLargeError(f"The sequences of {paths.length} hops are too many to count. Use a smaller length.")
        if any(each_once(lambda factor: (factor != np.rint(factor)).any(), paths.factors)):
            return counter(Numbers.FRACTIONS)
        if walks < 2**53:
            return counter(Numbers.SMALL)
        # The rough total is off by far less than 2^62, so the wrapped one is true unless it turned negative.
        wide, huge = counter(Numbers.WIDE), counter(Numbers.HUGE)
        return wide if walks < 2**62 or (huge.total < 1.5 * 2**63 and wide.total >= 0) else huge

    @property
    def size(self) -> int:
        """About the entries that one pass over the data reads."""
        return 1 + self._paths.size + len(self._indexes[0].transactions.columns)

    def times(self, position: int) -> Offsets:
        """Return the time of each transaction that is indexed for a position. `holders` and `weighted` go by these."""
        times = self._indexes[position].times
        return np.zeros(0, np.int64) if times is None else times

    def holders(self, position: int) -> Array:
        return self._indexes[position].holders

    def weighted(self, position: int, weights: Array) -> "Counter":
        """Return a counter in which each transaction at a position counts for so many."""
        indexes = list(self._indexes)
        indexes[position] = replace(indexes[position], weights=weights.astype(np.int32))
        return Counter.cheapest(self._paths, indexes, self._executor, self._owners)

    @cached_property
    def sizes(self) -> list[Offsets]:
        """For each position and holder, its transactions."""
        return [index.sizes for index in self._indexes]

    @cached_property
    def _over_sequences(self) -> bool:
        """Whether each state is one sequence, so that no count exceeds 1."""
        return not self._paths.holds_flows and all(index.single for index in self._indexes)

    @cached_property
    def _through(self) -> list[Array]:
        if self._over_sequences:
            return [self._paths.factors[0]] * (self.length + 1)
        return self._paths.through(self.sizes, self.arithmetic)

    @cached_property
    def total(self) -> Any:
        """The weight of all sequences: an `int` if supports are whole, else a `float`."""
        return self.arithmetic.tidy(
            self.arithmetic.cleared((self._through[0] * self._paths.at(0, self.sizes[0])).sum())
        ).item()

    @cached_property
    def standing(self) -> list[Floats]:
        """For each position and holder, the weight of the sequences that have one given transaction of it there."""
        return self._by_holder(self._through)

    def hop(self, hop: int) -> "Counter":
        """Return a counter of the itemsets at the two ends of a hop, whatever stands elsewhere."""
        if hop not in self._hops:
            paths = self._paths.of_hop(hop, self.sizes, self.arithmetic)
            self._hops[hop] = Counter(
                paths, self._indexes[hop : hop + 2], self._executor, Numbers.FRACTIONS, self._owners
            )
        return self._hops[hop]

    def carriers(self, itemsets: Iterable[Itemset]) -> Carriers:
        """Return what traces the patterns of these itemsets to their vertices and paths."""
        holding = Holding(self._indexes, itemsets, self._executor)
        return Carriers(self._paths, self.arithmetic, holding, self._owners, self._executor)

    def influence(self, itemsets: Iterable[Itemset]) -> Influence:
        """Return, for a counter of one hop, what gives the standard errors of the pairs of these itemsets."""
        return Influence(self._paths, Holding(self._indexes, itemsets, self._executor), self.sizes, self._owners)

    @property
    def tracing_work(self) -> float:
        """The work of following one pattern through all states."""
        return work.CALL / 10 + work.ENTRY * (self.length + 1) * (
            4 * self._paths.states + self.length * self._paths.size
        )

    def trace(self, function: Callable[[Any], Shared], patterns: Sequence[Any]) -> list[Shared]:
        """Call a function that follows one pattern through all states, for each of them and on all threads."""
        self.clock.charge(len(patterns) * self.tracing_work)
        step = max(1, int(_TRACED_AT_ONCE / self.tracing_work))
        if len(patterns) == 1:
            return [function(patterns[0])]
        step = min(step, 1 + len(patterns) // (2 * self._executor.threads))
        parts = self._executor.map(lambda at: [*map(function, patterns[at : at + step])], range(0, len(patterns), step))
        return [found for part in parts for found in part]

    def item_frequencies(self, position: int) -> Floats:
        """Return the frequency of every item at a position."""
        matrix = self.items(position, ())
        return column_sums(matrix.counts, len(matrix.labels), [self.standing[position]], self._executor)[0] / self.total

    def items(self, position: int, required: Itemset) -> CountMatrix:
        """Return the matrix with a column for every item i, which counts `required` ∪ {i}."""
        index = self._indexes[position]
        if (index, required) not in self._items:
            self._items[index, required] = index.items(required, self._executor)
        return self._items[index, required]

    def select(self, matrix: CountMatrix, kept: Array) -> CountMatrix:
        """Return a matrix of only the columns `kept`."""
        return select(matrix.counts, matrix.labels, kept, self._uses, self._executor, len(matrix.reach) > 0)

    def upper_bounds(self, matrices: Sequence[CountMatrix], *, tight: bool = False) -> UpperBounds:
        """Bound each column by letting every other position count its best. A `tight` bound costs more."""
        paths = self._paths
        if self._over_sequences:
            weights, ahead = self.standing, list(paths.factors)
        else:
            before, after = paths.bounding_sweeps(matrices, tight, self._executor)
            ahead = [flow * factor for flow, factor in zip(after, paths.factors, strict=True)]
            by_state = [flow * rest for flow, rest in zip(before, ahead, strict=True)]
            weights = self._by_holder(by_state)
        entries = paths.size * (8 if tight else 2) + len(matrices[0].counts.columns)
        self.clock.charge(work.CALL + work.ENTRY * len(matrices) * entries)
        bounds: dict[int, Floats] = {}
        for matrix, positions in sharing(matrices):
            sums = column_sums(matrix.counts, len(matrix.labels), [weights[q] for q in positions], self._executor)
            bounds.update(zip(positions, sums, strict=True))
        return UpperBounds(weights, ahead, [bounds[q] * self.arithmetic.slack for q in range(len(matrices))])

    def can_tighten(self, matrices: Sequence[CountMatrix]) -> bool:
        return self._paths.can_tighten(matrices)

    def companions(self, itemsets: Sequence[Itemset], items: Array, weights: dict[int, Floats]) -> Iterator[Floats]:
        """Yield, in blocks of itemsets, the table of Σ weight(holder) over the transactions with it and an item.

        `weights` maps positions to their holders' weights. A block is [place in `weights`, itemset, place in `items`].
        """
        lanes = list(weights.values())
        groups = list(sharing([self._indexes[position] for position in weights]))
        order = np.argsort([place for _, places in groups for place in places])
        for block in TransactionIndex.blocks(itemsets, len(items) * len(lanes)):
            tables = [
                index.companions(block, items, np.stack([lanes[place] for place in places]), self._executor)
                for index, places in groups
            ]
            yield tables[0] if len(tables) == 1 else np.concatenate(tables)[order]

    def marginals(self, itemsets: Sequence[Itemset]) -> Floats:
        """Return [position, itemset] → its frequency there, whatever stands elsewhere."""
        found = np.zeros((self.length + 1, len(itemsets)))
        for index, positions in sharing(self._indexes):
            counts = index.counts(itemsets, self._executor)
            found[positions] = column_sums(counts, len(itemsets), [self.standing[q] for q in positions], self._executor)
        return self.arithmetic.cleared(found) / self.total

    def supports(self, itemsets: Sequence[Itemset], patterns: Array) -> Array:
        """Return the support of each row of `patterns`, whose entries index the distinct `itemsets`."""
        if not len(patterns):
            return self.arithmetic.tidy(np.zeros(0))
        open_end = self.length > 0 and not any(itemsets[number] for number in np.unique(patterns[:, -1]).tolist())
        if self._paths.mirrored and len({*self._indexes}) == 1 and not open_end:
            # A pattern and its mirror image have one support. Putting the rarer end last leaves fewer prefixes.
            popularity = np.bincount(patterns[:, [0, -1]].ravel()) * len(itemsets)
            first, last = (popularity[ends] - ends for ends in (patterns[:, 0], patterns[:, -1]))
            patterns = np.where((first < last)[:, None], patterns[:, ::-1], patterns)
        self.clock.charge(work.PATTERN * len(patterns))
        once, copies = distinct_rows(patterns)
        used, places = np.unique(patterns[once, : -1 if open_end else None], return_inverse=True)
        tallies = self._tally([itemsets[number] for number in used], self._indexes[: places.shape[1]])
        if open_end:  # the empty itemset would otherwise be a column that every holder has, at every position
            places, tallies = (
                np.c_[places, np.zeros(len(places), int)],
                [*tallies, self._indexes[-1].everything(self._uses)],
            )
        order = np.lexsort(places.T[::-1])
        columns = places[order].astype(np.int32)
        fresh = np.r_[True, (columns[1:, :-1] != columns[:-1, :-1]).any(axis=1)]
        prefix_of, heads = np.cumsum(fresh) - 1, np.r_[np.flatnonzero(fresh), len(fresh)]
        prefixes = columns[fresh, :-1]
        blocks, lasts = [], np.unique(columns[:, -1])
        self._charge(tallies, prefixes, lasts, len(columns))
        for cut in self._cut(tallies, prefixes, len(lasts)):
            rows = slice(heads[cut.start], heads[cut.stop])
            last, places = np.unique(columns[rows, -1], return_inverse=True)
            blocks.append(Block(prefixes[cut], last, picks=(prefix_of[rows] - cut.start, places)))
        found = np.concatenate([values for _, _, values in self._run(self.share(tallies, []), blocks)])
        supports = np.empty_like(found)
        supports[order] = found
        return supports[copies]

    def _tally(self, itemsets: Sequence[Itemset], indexes: Sequence[TransactionIndex]) -> list[CountMatrix]:
        """Return each position's matrix of the distinct `itemsets`. The empty one counts all transactions."""
        labels = np.arange(len(itemsets), dtype=np.int32)
        matrices = {
            index: select(index.counts(itemsets, self._executor), labels, labels, self._uses, self._executor)
            for index in dict.fromkeys(indexes)
        }
        return [matrices[index] for index in indexes]

    def share(self, matrices: Sequence[CountMatrix], ahead: Sequence[Floats]) -> Columns:
        """Send the matrices of a search to wherever its prefix tasks run."""
        return Columns(matrices, self._executor.share((matrices, ahead)))

    def block_size(self, columns: int) -> int:
        """Return the most prefixes that one task takes, to score so many columns."""
        return max(1, min(self._paths.block_prefixes, _BLOCK_CELLS // max(1, columns)))

    def extend(self, over: Columns, prefixes: Ids, columns: Array, floor: float) -> tuple[Ids, Array]:
        """Return the extensions of sorted prefixes by `columns` that reach `floor`, in order, with their values.

        The value of a whole pattern is its support, and that of a prefix is a bound on the supports below it.
        """
        self._charge(over.matrices, prefixes, columns, len(prefixes) * len(columns))
        blocks = [Block(prefixes[cut], columns, floor) for cut in self._cut(over.matrices, prefixes, len(columns))]
        parts = [
            (np.column_stack([block.prefixes[parents], lasts.astype(np.int32)]), values)
            for block, (parents, lasts, values) in zip(blocks, self._run(over, blocks), strict=True)
        ]
        longer, values = map(np.concatenate, zip(*parts, strict=True))
        self.clock.charge(work.PATTERN * len(values) / 2)
        return longer, values

    def _by_holder(self, by_state: Sequence[Array]) -> list[Floats]:
        return [self._paths.to_holders(position, values, self._holders) for position, values in enumerate(by_state)]

    @cached_property
    def _uses(self) -> Offsets:
        return self._paths.uses(self._holders)

    @cached_property
    def _subtracted(self) -> float:
        """A bound on the weight of all the walks that do not count."""
        if self.arithmetic.numbers is not Numbers.FRACTIONS or not self.arithmetic.addends:
            return 0.0
        return self._paths.walks(self.sizes) * (1 + SLACK) - self.total

    @cached_property
    def _shared_paths(self) -> Any:
        return self._executor.share((self._paths, self.arithmetic, self._subtracted))

    def _cut(self, matrices: Sequence[CountMatrix], prefixes: Ids, columns: int) -> list[slice]:
        """Cut sorted prefixes into blocks of about equal cost: a multiple of the executor's slots, if it can be."""
        (count, depth), slots = prefixes.shape, self._executor.slots
        if depth == 0:
            return [slice(0, count)]
        entries = matrices[depth - 1].reach[prefixes[:, -1]]
        room = max(_BLOCK_ENTRIES, _ENTRIES_PER_STATE * self._paths.states) if self._paths.holds_flows else np.inf
        needed = max(count / self.block_size(columns), entries.sum() / room)
        if needed <= 1 and self._shares_a_task:  # every task passes over all states, however few its prefixes
            return [slice(0, count)]
        blocks = int(np.ceil(needed / slots)) * slots
        costs = np.cumsum(entries + entries.mean() + 1)  # a rare prefix still fills a lane
        cuts = np.unique(np.r_[0, np.searchsorted(costs, costs[-1] * np.arange(1, blocks) / blocks, "right"), count])
        return [slice(*ends) for ends in pairwise(cuts.tolist())]

    def _charge(self, matrices: Sequence[CountMatrix], prefixes: Ids, columns: Array, wanted: int) -> None:
        """Count the work of finding `wanted` scores, as if positions were independent, and however it will be cut."""
        paths, (count, depth) = self._paths, prefixes.shape
        states, fanout = max(1, paths.states), paths.size / max(1, paths.states)
        shares = [matrix.reach / (states * paths.copies) for matrix in matrices[: depth + 1]]  # of states, by column
        reached, followed = np.ones(count), np.zeros(count)
        for share, column in zip(shares, prefixes.T, strict=False):
            followed = reached * share[column] * fanout
            reached = np.minimum(followed, 1)
        passes = np.ceil(count / self.block_size(len(columns))) * sum(fanout + share.sum() for share in shares)
        products = reached.sum() * shares[-1][columns].sum() * (wanted / max(1, count * len(columns))) ** 0.5
        flowing = paths.flow_cost * (work.ENTRY * followed.sum() + work.PRODUCT * products)
        self.clock.charge(work.CALL + states * (work.ENTRY * passes + flowing) + work.CELL * count * len(columns))

    @property
    def _shares_a_task(self) -> bool:
        """Fractions would be summed in an order that depends on the number of threads."""
        return self._executor.local and self.arithmetic.whole and self._paths.states >= _SHARED_STATES

    def _run(self, over: Columns, blocks: Sequence[Block]) -> list[Extensions]:
        executor = self._executor
        if len(blocks) == 1 and self._shares_a_task and executor.threads > 1:
            return [_extend(self._shared_paths, over.shared, blocks[0], executor.halt, executor)]
        return executor.deal(_extend, (self._shared_paths, over.shared), blocks)


def _extend(
    counted: tuple[Paths, Arithmetic, float],
    columns: tuple[Sequence[CountMatrix], Sequence[Floats]],
    block: Block,
    halt: Array,
    executor: Executor | None = None,
) -> Extensions:
    """Return the wanted extensions of a block, in order. A bound counts walks, each by the most that can follow it."""
    (paths, arithmetic, subtracted), (matrices, ahead), depth = counted, columns, block.prefixes.shape[1]
    last = depth == paths.length

    def count(dtype: type, simple: bool = True) -> Array:
        factors = [paths.factor(position, dtype, simple=simple) for position in range(depth + last)]
        task = Task(block, matrices, factors if last else [*factors, ahead[depth]], paths.cuts, halt, executor)
        scores = paths.scores(task, simple=simple)
        return scores[block.picks[::-1]] if block.picks else scores

    if last:
        gross = (lambda rough: abs(rough) + subtracted), (lambda _: count(np.float64, simple=False))
        values = arithmetic.exactly(count, *gross, floor=block.floor)
    else:
        values = count(np.float64, simple=False)
    if block.picks:
        prefixes, places = block.picks
    else:
        places, prefixes = np.divmod(np.flatnonzero(values >= arithmetic.lenient(block.floor)), len(block.prefixes))
        order = np.argsort(prefixes.astype(np.uint16), kind="stable")
        prefixes, places = prefixes[order], places[order]
        values = values[places, prefixes]
    return prefixes, block.columns[places], arithmetic.tidy(values) if last else values * arithmetic.slack
