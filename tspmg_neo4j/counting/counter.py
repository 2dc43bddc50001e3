"""What the search asks of the data: count matrices, bounds, supports, and the prefix tasks that find them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy.sparse import csr_array

from tspmg_neo4j.counting.arithmetic import EXACT_IN_FLOATS, MENDABLE, Arithmetic, Numbers, all_whole
from tspmg_neo4j.counting.carriers import Carriers, Holding
from tspmg_neo4j.counting.index import Itemset, TransactionIndex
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

_BLOCK_ENTRIES = 1 << 24  # most entries in a task's flow...
_ENTRIES_PER_STATE = 40  # ...unless this allows more
_BLOCK_CELLS = 1 << 23  # most cells in its scores
_SHARED_STATES = 20_000  # from this many states on, threads can share one task
_TRACED_AT_ONCE = 0.02  # work
_LEAST_SUPPORT = 1e-280  # what is smaller counts as 0, as floats lose their digits near there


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
        self.indexes = indexes
        self.owners = owners
        self.executor = executor
        self.clock = executor.clock
        self.length = paths.length
        self.arithmetic = Arithmetic(numbers, paths.addends, max(paths.least, _LEAST_SUPPORT))
        self._paths = paths
        self._holders = len(indexes[0].offsets) - 1
        self._items: dict[tuple[TransactionIndex, Itemset], CountMatrix] = {}
        self._hops: dict[int, Counter] = {}

    @classmethod
    def cheapest(
        cls, paths: Paths, indexes: Sequence[TransactionIndex], executor: Executor, owners: Ids | None = None
    ) -> "Counter":
        """Return a counter with the cheapest arithmetic that is exact."""
        counter = partial(cls, paths, indexes, executor, owners=owners)
        walks = paths.walks([index.sizes for index in indexes])
        if not np.isfinite(walks):
            raise TooLargeError(f"The sequences of {paths.length} hops are too many to count. Use a smaller length.")
        if not all_whole([*paths.factors, *paths.edge_weights]) or (paths.addends and walks >= MENDABLE):
            return counter(Numbers.FRACTIONS)
        if walks < EXACT_IN_FLOATS:
            return counter(Numbers.SMALL)
        wide = counter(Numbers.WIDE)
        huge = counter(Numbers.HUGE)
        # The rough total is off by far less than 2^62, so the wrapped one is true unless it turned negative.
        fits = walks < 2**62 or (huge.total < 1.5 * 2**63 and wide.total >= 0)
        return wide if fits else huge

    @property
    def size(self) -> int:
        """About the entries that one pass over the data reads."""
        return 1 + self._paths.size + len(self.indexes[0].transactions.columns)

    def times(self, position: int) -> Offsets:
        """Return the time of each transaction that is indexed for a position. `holders` and `weighted` go by these."""
        times = self.indexes[position].times
        return np.zeros(0, np.int64) if times is None else times

    def holders(self, position: int) -> Array:
        """Return the holder of each transaction that is indexed for a position."""
        return self.indexes[position].holders

    def vertices(self, position: int) -> Array:
        """Return the vertex of each transaction that is indexed for a position."""
        holders = self.holders(position)
        return holders if self.owners is None else self.owners[holders]

    def copies(self, position: int) -> Array:
        """Return for each transaction that is indexed for a position a number that only its copies have too."""
        index = self.indexes[position]
        numbers = np.asarray(index.numbers, np.int64)
        if index.keys is None:
            return numbers
        return np.where(index.keys >= 0, index.keys, index.keys.max(initial=-1) + 1 + numbers)

    def weighted(self, position: int, weights: Array) -> "Counter":
        """Return a counter in which each transaction at a position counts for so many."""
        indexes = list(self.indexes)
        indexes[position] = replace(indexes[position], weights=weights.astype(np.int32))
        return Counter.cheapest(self._paths, indexes, self.executor, self.owners)

    @cached_property
    def sizes(self) -> list[Offsets]:
        """For each position and holder, its transactions."""
        return [index.sizes for index in self.indexes]

    @cached_property
    def _over_sequences(self) -> bool:
        """Whether each state is one sequence, so that no count exceeds 1, and its first factor is all its weight."""
        if self._paths.holds_flows or not all(index.single for index in self.indexes):
            return False
        return all(each_once(lambda factor: bool((factor == 1).all()), self._paths.factors[1:]))

    @cached_property
    def _through(self) -> list[Array]:
        if self._over_sequences:
            dtype = np.int64 if self.arithmetic.numbers is Numbers.WIDE else np.float64
            return [self._paths.factor(0, dtype)] * (self.length + 1)
        return self._paths.through(self.sizes, self.arithmetic)

    @cached_property
    def total(self) -> Any:
        """The weight of all sequences: an `int` if supports are whole, else a `float`."""
        total = (self._through[0] * self._paths.at(0, self.sizes[0])).sum()
        return self.arithmetic.tidy(self.arithmetic.cleared(total)).item()

    @cached_property
    def walks(self) -> float:
        """The total before the walks that do not count are subtracted from it."""
        return self._paths.walks(self.sizes)

    @cached_property
    def standing(self) -> list[Floats]:
        """For each position and holder, the weight of the sequences that have one given transaction of it there."""
        return self._by_holder(self._through)

    def hop(self, hop: int) -> "Counter":
        """Return a counter of the itemsets at the two ends of a hop, whatever stands elsewhere."""
        if self.length == 1:
            return self
        if hop not in self._hops:
            paths = self._paths.of_hop(hop, self.sizes, self.arithmetic)
            ends = self.indexes[hop : hop + 2]
            self._hops[hop] = Counter(paths, ends, self.executor, Numbers.FRACTIONS, self.owners)
        return self._hops[hop]

    def carried(self, rows: csr_array, position: int) -> csr_array:
        """Carry sparse rows of counts at one end of a single hop to the other end. Any thread may call this.

        `rows` is [row, holder] → a count. The result is [row, holder at the other end] → the support that one matching
        transaction of that holder would have with the row. Its columns are distinct, but not in order.
        """
        return self._paths.carried(rows, position)

    def carriers(self, itemsets: Iterable[Itemset]) -> Carriers:
        """Return what traces the patterns of these itemsets to their vertices and paths."""
        holding = Holding(self.indexes, itemsets, self.executor)
        return Carriers(self._paths, self.arithmetic, holding, self.owners, self.executor)

    @property
    def tracing_work(self) -> float:
        """The work of following one pattern through all states."""
        entries = 4 * self._paths.states + self.length * self._paths.size
        return work.CALL / 10 + work.ENTRY * (self.length + 1) * entries

    def trace(self, function: Callable[[Any], Shared], patterns: Sequence[Any]) -> list[Shared]:
        """Call a function that follows one pattern through all states, for each of them and on all threads."""
        self.clock.charge(len(patterns) * self.tracing_work)
        if len(patterns) == 1:
            return [function(patterns[0])]
        most = max(1, int(_TRACED_AT_ONCE / self.tracing_work))
        step = min(most, 1 + len(patterns) // (2 * self.executor.threads))
        batches = [patterns[start : start + step] for start in range(0, len(patterns), step)]
        parts = self.executor.map(lambda batch: list(map(function, batch)), batches)
        return [found for part in parts for found in part]

    def item_frequencies(self, position: int) -> Floats:
        """Return the frequency of every item at a position."""
        matrix = self.items(position, ())
        (supports,) = column_sums(matrix.counts, len(matrix.labels), [self.standing[position]], self.executor)
        return supports / self.total

    def items(self, position: int, required: Itemset) -> CountMatrix:
        """Return the matrix with a column for every item i, which counts `required` ∪ {i}."""
        index = self.indexes[position]
        if (index, required) not in self._items:
            self._items[index, required] = index.items(required, self.executor)
        return self._items[index, required]

    def select(self, matrix: CountMatrix, kept: Array) -> CountMatrix:
        """Return a matrix of only the columns `kept`."""
        return select(matrix.counts, matrix.labels, kept, self._uses, self.executor, merged=len(matrix.reach) > 0)

    def upper_bounds(self, matrices: Sequence[CountMatrix], *, tight: bool = False) -> UpperBounds:
        """Bound each column by letting every other position count its best. A `tight` bound costs more."""
        paths = self._paths
        if self._over_sequences:
            weights = self.standing
            ahead = list(paths.factors)
        else:
            before, after = paths.bounding_sweeps(matrices, tight, self.executor)
            ahead = [flow * factor for flow, factor in zip(after, paths.factors, strict=True)]
            by_state = [flow * rest for flow, rest in zip(before, ahead, strict=True)]
            weights = self._by_holder(by_state)
        entries = paths.size * (8 if tight else 2) + len(matrices[0].counts.columns)
        self.clock.charge(work.CALL + work.ENTRY * len(matrices) * entries)
        bounds: dict[int, Floats] = {}
        for matrix, positions in sharing(matrices):
            sums = column_sums(matrix.counts, len(matrix.labels), [weights[q] for q in positions], self.executor)
            bounds.update(zip(positions, sums, strict=True))
        return UpperBounds(weights, ahead, [bounds[q] * self.arithmetic.slack for q in range(len(matrices))])

    def can_tighten(self, matrices: Sequence[CountMatrix]) -> bool:
        return self._paths.can_tighten(matrices)

    def companions(self, itemsets: Sequence[Itemset], items: Array, weights: dict[int, Floats]) -> Iterator[Floats]:
        """Yield, in blocks of itemsets, the table of Σ weight(holder) over the transactions with it and an item.

        `weights` maps positions to their holders' weights. A block is [place in `weights`, itemset, place in `items`].
        """
        lanes = list(weights.values())
        groups = list(sharing([self.indexes[position] for position in weights]))
        order = np.argsort([place for _, places in groups for place in places])
        for block in TransactionIndex.blocks(itemsets, len(items) * len(lanes)):
            tables = [
                index.companions(block, items, np.stack([lanes[place] for place in places]), self.executor)
                for index, places in groups
            ]
            yield tables[0] if len(tables) == 1 else np.concatenate(tables)[order]

    def marginals(self, itemsets: Sequence[Itemset]) -> Floats:
        """Return [position, itemset] → its frequency there, whatever stands elsewhere."""
        found = np.zeros((self.length + 1, len(itemsets)))
        for index, positions in sharing(self.indexes):
            counts = index.counts(itemsets, self.executor)
            found[positions] = column_sums(counts, len(itemsets), [self.standing[q] for q in positions], self.executor)
        return self.arithmetic.cleared(found) / self.total

    def supports(self, itemsets: Sequence[Itemset], patterns: Array) -> Array:
        """Return the support of each row of `patterns`, whose entries index the distinct `itemsets`."""
        if not len(patterns):
            return self.arithmetic.tidy(np.zeros(0))
        # An empty last itemset would otherwise be a column that every holder has, at every position.
        open_end = self.length > 0 and not any(itemsets[number] for number in np.unique(patterns[:, -1]).tolist())
        if self._paths.mirrored and len(set(self.indexes)) == 1 and not open_end:
            patterns = _rarer_end_last(patterns, len(itemsets))
        self.clock.charge(work.PATTERN * len(patterns))
        once, copies = distinct_rows(patterns)
        named = patterns[once, :-1] if open_end else patterns[once]
        used, columns = np.unique(named, return_inverse=True)
        matrices = self._tally([itemsets[number] for number in used], self.indexes[: named.shape[1]])
        if open_end:
            columns = np.c_[columns, np.zeros(len(columns), int)]
            matrices.append(self.indexes[-1].everything(self._uses))
        order = np.lexsort(columns.T[::-1])
        found = self._sorted_supports(matrices, columns[order].astype(np.int32))
        supports = np.empty_like(found)
        supports[order] = found
        return supports[copies]

    def _sorted_supports(self, matrices: Sequence[CountMatrix], patterns: Ids) -> Array:
        """Return the supports of distinct patterns of columns, which come in lexicographic order."""
        fresh = np.r_[True, (patterns[1:, :-1] != patterns[:-1, :-1]).any(axis=1)]
        prefixes = patterns[fresh, :-1]
        prefix_of = np.cumsum(fresh) - 1
        firsts = np.r_[np.flatnonzero(fresh), len(fresh)]  # prefix → its stretch of patterns
        lasts = np.unique(patterns[:, -1])
        self._charge(matrices, prefixes, lasts, len(patterns))
        meets = self._paths.meets(prefixes.shape[1], len(lasts))
        blocks = []
        for cut in self._cut(matrices, prefixes, len(lasts)):
            rows = slice(firsts[cut.start], firsts[cut.stop])
            columns, places = np.unique(patterns[rows, -1], return_inverse=True)
            picks = prefix_of[rows] - cut.start, places
            blocks.append(Block(prefixes[cut], columns, picks=picks, meets=meets))
        return np.concatenate([values for _, _, values in self._run(self.share(matrices, []), blocks)])

    def _tally(self, itemsets: Sequence[Itemset], indexes: Sequence[TransactionIndex]) -> list[CountMatrix]:
        """Return each position's matrix of the distinct `itemsets`. The empty one counts all transactions."""
        labels = np.arange(len(itemsets), dtype=np.int32)
        matrices = {
            index: select(index.counts(itemsets, self.executor), labels, labels, self._uses, self.executor)
            for index in dict.fromkeys(indexes)
        }
        return [matrices[index] for index in indexes]

    def share(self, matrices: Sequence[CountMatrix], ahead: Sequence[Floats]) -> Columns:
        """Send the matrices of a search to wherever its prefix tasks run."""
        return Columns(matrices, self.executor.share((matrices, ahead)))

    def block_size(self, columns: int) -> int:
        """Return the most prefixes that one task takes, to score so many columns."""
        return max(1, min(self._paths.block_prefixes, _BLOCK_CELLS // max(1, columns)))

    def extend(self, over: Columns, prefixes: Ids, columns: Array, floor: float) -> tuple[Ids, Array]:
        """Return the extensions of sorted prefixes by `columns` that reach `floor`, in order, with their values.

        The value of a whole pattern is its support, and that of a prefix is a bound on the supports below it.
        """
        self._charge(over.matrices, prefixes, columns, len(prefixes) * len(columns))
        meets = self._paths.meets(prefixes.shape[1], len(columns))
        cuts = self._cut(over.matrices, prefixes, len(columns))
        blocks = [Block(prefixes[cut], columns, floor, meets=meets) for cut in cuts]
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
        return self.walks * (1 + SLACK) - self.total

    @cached_property
    def _shared_paths(self) -> Any:
        return self.executor.share((self._paths, self.arithmetic, self._subtracted))

    def _cut(self, matrices: Sequence[CountMatrix], prefixes: Ids, columns: int) -> list[slice]:
        """Cut sorted prefixes into blocks of about equal cost: a multiple of the executor's slots, if it can be."""
        count, depth = prefixes.shape
        if depth == 0:
            return [slice(0, count)]
        entries = matrices[depth - 1].reach[prefixes[:, -1]]
        room = np.inf
        if self._paths.holds_flows and not self._paths.meets(depth, columns):
            room = max(_BLOCK_ENTRIES, _ENTRIES_PER_STATE * self._paths.states)
        needed = max(count / self.block_size(columns), entries.sum() / room)
        if needed <= 1 and self._shares_a_task:  # every task passes over all states, however few its prefixes
            return [slice(0, count)]
        blocks = int(np.ceil(needed / self.executor.slots)) * self.executor.slots
        costs = np.cumsum(entries + entries.mean() + 1)  # a rare prefix still fills a lane
        inner = np.searchsorted(costs, costs[-1] * np.arange(1, blocks) / blocks, "right")
        cuts = np.unique(np.r_[0, inner, count])
        return [slice(*ends) for ends in pairwise(cuts.tolist())]

    def _charge(self, matrices: Sequence[CountMatrix], prefixes: Ids, columns: Array, wanted: int) -> None:
        """Count the work of finding `wanted` scores, as if positions were independent, and however it will be cut."""
        paths = self._paths
        count, depth = prefixes.shape
        states = max(1, paths.states)
        fanout = paths.size / states
        shares = [matrix.reach / (states * paths.copies) for matrix in matrices[: depth + 1]]  # of states, by column
        reached = np.ones(count)
        followed = np.zeros(count)
        for share, column in zip(shares, prefixes.T, strict=False):
            followed = reached * share[column] * fanout
            reached = np.minimum(followed, 1)
        passes = np.ceil(count / self.block_size(len(columns))) * sum(fanout + share.sum() for share in shares)
        products = reached.sum() * shares[-1][columns].sum() * (wanted / max(1, count * len(columns))) ** 0.5
        flowing = paths.flow_cost * (work.ENTRY * followed.sum() + work.PRODUCT * products)
        self.clock.charge(work.CALL + states * (work.ENTRY * passes + flowing) + work.CELL * count * len(columns))

    @property
    def _shares_a_task(self) -> bool:
        return self.executor.local and self._paths.states >= _SHARED_STATES

    def _run(self, over: Columns, blocks: Sequence[Block]) -> list[Extensions]:
        executor = self.executor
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
    paths, arithmetic, subtracted = counted
    matrices, ahead = columns
    depth = block.prefixes.shape[1]
    last = depth == paths.length
    fixed_parts = not arithmetic.whole and paths.states >= _SHARED_STATES

    def count(dtype: type, simple: bool = True) -> Array:
        factors = [paths.factor(position, dtype, simple=simple) for position in range(depth)]
        factors.append(paths.factor(depth, dtype, simple=simple) if last else ahead[depth])
        task = Task(block, matrices, factors, paths.cuts, halt, executor, fixed_parts=fixed_parts)
        scores = paths.scores(task, simple=simple)
        return scores[block.picks[::-1]] if block.picks else scores

    def loose_gross(rough: Floats) -> Floats:
        return abs(rough) + subtracted

    def gross(_: Floats) -> Floats:
        return count(np.float64, simple=False)

    if last:
        values = arithmetic.exactly(count, loose_gross, gross, floor=block.floor)
    else:
        values = count(np.float64, simple=False)
    if block.picks:
        prefixes, places = block.picks
    else:
        reaching = np.flatnonzero(values >= arithmetic.lenient(block.floor))
        places, prefixes = np.divmod(reaching, len(block.prefixes))
        order = np.argsort(prefixes.astype(np.uint16), kind="stable")
        prefixes = prefixes[order]
        places = places[order]
        values = values[places, prefixes]
    values = arithmetic.tidy(values) if last else values * arithmetic.slack
    return prefixes, block.columns[places], values


def _rarer_end_last(patterns: Array, itemsets: int) -> Array:
    """Mirror the patterns whose last itemset stands at more ends than their first, which leaves fewer prefixes."""
    ends = patterns[:, [0, -1]]
    popularity = np.bincount(ends.ravel())[ends] * itemsets - ends  # the numbers break ties
    mirror = popularity[:, 0] < popularity[:, 1]
    return np.where(mirror[:, None], patterns[:, ::-1], patterns)
