"""Whether each hop of a pattern beats chance: the vertices' transactions dealt out at random, while the edges stay.

The strongest pairs of each hop are tested. One passes if its z clears a Bonferroni bar for all possible pairs. Where
that leaves too few rows, the very strongest may also pass by beating the largest z in each of some shuffles.
"""

import math
from collections.abc import Iterator, Sequence
from statistics import NormalDist

import numpy as np

from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.influence import Influence
from tspmg_neo4j.errors import Option, TooLargeError
from tspmg_neo4j.options.findings import DiscoverOptions
from tspmg_neo4j.rows.builder import RowBuilder
from tspmg_neo4j.runtime import work
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Mask
from tspmg_neo4j.runtime.clock import OverBudgetError
from tspmg_neo4j.runtime.hashing import distinct_rows, find_rows
from tspmg_neo4j.runtime.tolerances import DIGITS, SLACK, rounded
from tspmg_neo4j.search.catalogue import Catalogue
from tspmg_neo4j.search.constraints import Constraints
from tspmg_neo4j.search.measures import Interest, Measures
from tspmg_neo4j.search.ranking import Ranking
from tspmg_neo4j.search.topk import Search, least_support

TESTED_PAIRS, _PAIRS_PER_ROW = 1000, 20
_SHUFFLED_PAIRS, _SHALLOWER = 400, 4  # the strongest, for which shuffles may lower the bar, and how much less deep
_BEAM_PAIRS = 400  # over all hops, in the plan's last step
_TIMED_PAIRS = 120  # the same under an order of time, where each costs more
_PAIRS_BY_SIZE, _FEWEST_PAIRS, _MOST_PAIRS = (
    10**11,
    20_000,
    200_000,
)  # how far down in frequency a search for pairs goes
_BONFERRONI = 0.2  # its share of the significance. The shuffles have the rest
_SHUFFLES = 0.25  # their share of the time limit
_DEALING = 10  # passes over the data that dealing and indexing a shuffle takes
_CENTRING_SHUFFLES = 8  # where nothing is tested, but a z is shown
_LEAST_Z, _MOST_Z = 2.0, 1000.0


def bonferroni(significance: float, items: int, sizes: Array) -> Floats:
    """Return the z that chance passes, to one side, for none of the patterns with so many items in all."""
    distinct, places = np.unique(sizes, return_inverse=True)
    tails = (max(significance * float(max(items, 2)) ** -size, 1e-300) for size in distinct.tolist())
    return np.array([-NormalDist().inv_cdf(tail) for tail in tails])[places]


def z_scores(effects: Floats, errors: Floats) -> Floats:
    """Divide. Where no vertex sways an effect, it counts as `_MOST_Z` errors."""
    return rounded(effects / np.maximum(errors, np.maximum(abs(effects) / _MOST_Z, 1e-300)), DIGITS - 3)


def _shuffled_pairs(options: DiscoverOptions) -> int:
    return _TIMED_PAIRS if options.time_order else _SHUFFLED_PAIRS


class HopTest:
    """The pairs of itemsets at the two ends of one hop, on one graph."""

    def __init__(self, counter: Counter, catalogue: Catalogue) -> None:
        self.counter, self.catalogue, self.measures = counter, catalogue, Measures(counter, catalogue)
        self.pairs = self.shuffled = np.zeros((0, 2), np.int32)  # those that are tested, and that shuffles may pass
        self.shallow: list[tuple[Constraints, float]] = []  # how those were sought, and down to which frequency
        self.shuffled_bar = math.inf
        self.means: dict[tuple[int, ...], float] = {}  # the leverage that chance gives, where that is not 0
        self._known: dict[tuple[int, ...], tuple[float, float, float]] = {}
        self._influence: tuple[set[int], Influence] | None = None

    def gather(self, questions: Sequence[Constraints], options: DiscoverOptions, least: float, most: int) -> None:
        """For each set of constraints, find the `most` pairs of the highest leverage among the common ones.

        Fewer and commoner ones are `shuffled`.
        """
        depth = min(max(_PAIRS_BY_SIZE // self.counter.size, _FEWEST_PAIRS), _MOST_PAIRS)
        tested, shuffled = [], []
        for constraints in questions:
            search = self._search(constraints, options)
            guesses = (search.guess_floor(n, or_fewer=False) / self.counter.total for n in (depth, depth // _SHALLOWER))
            deep, shallow = (max(least, 0 if options.maximal else guess) for guess in guesses)
            ranking = self._strongest(search, options, most, deep, np.inf)
            tested.append(ranking.patterns)
            shuffled.append(
                ranking.patterns[ranking.supports >= least_support(self.counter, shallow)][: _shuffled_pairs(options)]
            )
            self.shallow.append((constraints, shallow))
        self.pairs, self.shuffled = np.concatenate(tested), np.concatenate(shuffled)

    def gather_like(self, other: "HopTest", options: DiscoverOptions) -> None:
        """Find on a shuffle what `other` has as `shuffled`. Few are strong here, so no higher floor is tried."""
        highest = 0 if options.max_items == 1 else np.inf
        searches = ((self._search(constraints, options), least) for constraints, least in other.shallow)
        self.pairs = np.concatenate(
            [self._strongest(s, options, _shuffled_pairs(options), least, highest).patterns for s, least in searches]
        )

    def _search(self, constraints: Constraints, options: DiscoverOptions) -> Search:
        whole = options.length == 1  # then a pair is the pattern
        return Search(self.counter, self.catalogue, constraints, whole and options.closed, whole and options.maximal)

    def _strongest(self, search: Search, options: DiscoverOptions, most: int, least: float, highest: float) -> Ranking:
        scorer = Interest(
            self.measures, True, options.min_lift, options.min_confidence if options.length == 1 else None
        )
        ranking = search.run(most, least_support(self.counter, least), scorer, (0, highest))
        ranking.settle()
        return ranking

    def leverages(self, pairs: Ids) -> Floats:
        supports = self.counter.supports(self.catalogue.itemsets, pairs)
        return (supports - self.measures.expected(pairs)) / self.counter.total

    def z(self, pairs: Ids) -> tuple[Floats, Floats]:
        """Return the pairs' z, and a z that stays small wherever few vertices bear it out, however alike they are."""
        keys = list(map(tuple, pairs.tolist()))
        if fresh := sorted({*keys} - self._known.keys()):
            influence, itemsets = self._influence_of(np.array(fresh)), self.catalogue.itemsets
            found = self.counter.trace(lambda pair: influence.leverage(itemsets[pair[0]], itemsets[pair[1]]), fresh)
            self._known.update(zip(fresh, found, strict=True))
        leverages, errors, uncentred = np.array([self._known[key] for key in keys]).reshape(-1, 3).T
        leverages = np.where(abs(leverages) > SLACK * uncentred, leverages, 0) - [
            self.means.get(key, 0) for key in keys
        ]
        return z_scores(leverages, errors), z_scores(leverages, uncentred)

    def errors(self, pairs: Ids) -> Floats:
        self.z(pairs)
        return np.array([self._known[key][1] for key in map(tuple, pairs.tolist())])

    def judged(self) -> Mask:
        """Tell which of `pairs` have had their z computed."""
        return np.array([pair in self._known for pair in map(tuple, self.pairs.tolist())], bool)

    def lift_errors(self, pairs: Ids) -> Floats:
        influence, itemsets = self._influence_of(pairs), self.catalogue.itemsets
        return np.array(
            self.counter.trace(lambda pair: influence.log_lift_error(*(itemsets[n] for n in pair)), pairs.tolist())
        )

    def _influence_of(self, pairs: Array) -> Influence:
        if self._influence is None or not {*pairs.ravel().tolist()} <= self._influence[0]:
            numbers = {*pairs.ravel().tolist(), *self.pairs.ravel().tolist()}
            self._influence = numbers, self.counter.influence(self.catalogue.itemsets[n] for n in sorted(numbers))
        return self._influence[1]


class Chance:
    """Tests the hops of one graph's patterns."""

    def __init__(self, builder: RowBuilder, options: DiscoverOptions) -> None:
        self.builder, self.options, self.clock = builder, options, builder.counter.clock
        self.tests = [HopTest(builder.counter.hop(hop), builder.catalogue) for hop in range(options.length)]
        self.most = max(TESTED_PAIRS, _PAIRS_PER_ROW * (options.row_limit or 0))
        if builder.evidence.beam:  # each z takes a pass over the sample
            self.most = _BEAM_PAIRS // max(1, options.length)
        self.note = ""
        self._backward = bool(options.ends_with and not options.starts_with)
        self._order = list(range(options.length))[:: -1 if self._backward else 1]

    def gather(self) -> None:
        """Find the pairs to test, hop by hop. Each hop goes on from the items of the one before."""
        options, items, last = self.options, self.builder.evidence.items, self.options.length - 1
        backward, reached = self._backward, np.ones(len(items), bool)
        least = max(options.min_frequency or 0, self.builder.least_frequency)
        for hop in self._order:
            ends = {"starts_with": options.starts_with * (hop == 0), "ends_with": options.ends_with * (hop == last)}
            included = [(), *((item,) for item in options.include_items)] if last else [options.include_items]
            asked = [options.model_copy(update=ends | {"length": 1, "include_items": some}) for some in included]
            questions = [Constraints.of(question, items) for question in asked]
            for constraints in questions:
                constraints.permitted[int(backward)] &= reached
            self.tests[hop].gather(questions, options, least, self.most)
            reached = self.items_in(self.tests[hop].pairs[:, int(not backward)])

    def items_in(self, numbers: Array) -> Mask:
        found = np.zeros(len(self.builder.evidence.items), bool)
        found[[item for itemset in self.builder.catalogue.distinct(numbers)[0] for item in itemset]] = True
        return found

    def z(self, patterns: Ids) -> Floats:
        """Return the z of each pattern's weakest hop."""
        return np.min([test.z(patterns[:, hop : hop + 2])[0] for hop, test in enumerate(self.tests)], axis=0)

    def passes(self, patterns: Ids) -> Mask:
        passing = np.ones(len(patterns), bool)
        for hop, test in enumerate(self.tests):
            passing[passing] = self._clear(test, patterns[passing, hop : hop + 2])
        return passing

    def hopeful(self) -> list[Ids]:
        """Return each hop's pairs, less those that are known to fail. Once most have failed, all are tried."""
        hopeful = []
        for test in self.tests:
            judged, kept = test.judged(), np.ones(len(test.pairs), bool)
            judged |= 2 * self._clear(test, test.pairs[judged]).sum() < judged.sum()
            kept[judged] = self._clear(test, test.pairs[judged])
            hopeful.append(test.pairs[kept])
        return hopeful

    def lower_the_bars(self) -> bool:
        """Set a second bar by shuffles, if that can pass more pairs and is affordable. Return whether it does."""
        evidence, hops = self.builder.evidence, self._shuffled_hops()
        undecided = [test.z(test.shuffled)[0][~self._clear(test, test.shuffled)].max(initial=0) for test in self.tests]
        if max(undecided) <= _LEAST_Z or evidence.sample or not evidence.graph:
            return False
        bars = dict.fromkeys(hops, _LEAST_Z)
        try:
            for tests in self._shuffles(self._shuffle_count, hops):
                for hop, test in tests.items():
                    test.gather_like(self.tests[hop], self.options)
                    bars[hop] = test.z(test.pairs)[0].max(initial=bars[hop])
                if all(bars.get(hop, bars[hops[0]]) >= best for hop, best in enumerate(undecided)):
                    return False
        except OverBudgetError:
            self.note = " Shuffles might pass more, but would not fit the time limit."
            return False
        for hop, test in enumerate(self.tests):
            test.shuffled_bar = bars.get(hop, bars[hops[0]])
        return True

    def centre(self, patterns: Ids) -> None:
        """Learn the leverage that chance gives under an order of time, and set the only bars from the same shuffles.

        Items of one era go together on any edges. Beside the gathered pairs, those of `patterns` get their means.
        """
        tested, hops = self.options.significance is not None, list(range(len(self.tests)))
        count = self._shuffle_count if tested else _CENTRING_SHUFFLES
        pairs = [np.r_[test.shuffled, patterns[:, hop : hop + 2]] for hop, test in enumerate(self.tests)]
        own: list[list[tuple[Ids, Floats]]] = [
            [] for _ in hops
        ]  # hop → shuffle → its strongest pairs, and their errors
        try:
            for tests in self._shuffles(count * tested, hops):
                for hop, test in tests.items():
                    test.gather_like(self.tests[hop], self.options)
                    own[hop].append((test.pairs, test.errors(test.pairs)))
            pairs = [np.concatenate([pairs[hop], *(some for some, _ in own[hop])]) for hop in hops]
            pairs = [some[distinct_rows(some)[0]] for some in pairs]
            seen = [
                [test.leverages(pairs[hop]) for hop, test in tests.items()] for tests in self._shuffles(count, hops)
            ]
        except OverBudgetError:
            cure = Option("time_limit"), ", or ask without ", Option("time_order"), "."
            raise TooLargeError(
                "Under an order of time, chance is learnt from shuffles, which would take too long. Raise ", *cure
            ) from None
        for hop, test in enumerate(self.tests):
            leverages = np.array([each[hop] for each in seen]).reshape(len(seen), len(pairs[hop]))
            test.means = dict(zip(map(tuple, pairs[hop].tolist()), leverages.mean(axis=0).tolist(), strict=True))
            apart = (leverages - leverages.mean(axis=0)) * count / max(1, count - 1)  # from the mean of the others
            best = [
                z_scores(one[find_rows(some, pairs[hop])], errors).max(initial=0)
                for one, (some, errors) in zip(apart, own[hop], strict=False)
            ]
            test.shuffled_bar, test.pairs = max([_LEAST_Z, *best]), test.shuffled
            test.shuffled = np.r_[test.shuffled, patterns[:, hop : hop + 2]]

    def _clear(self, test: HopTest, pairs: Ids) -> Mask:
        """Tell which pairs clear a bar. The normal law behind Bonferroni's needs the cautious z."""
        z, cautious = test.z(pairs)
        level, sizes = _BONFERRONI * (self.options.significance or 1), self.builder.catalogue.sizes[pairs].sum(axis=1)
        sure = np.minimum(z, cautious) >= bonferroni(level, len(self.builder.evidence.items), sizes)
        return (sure & (not self.options.time_order)) | (
            (z > test.shuffled_bar) & (find_rows(pairs, test.shuffled) >= 0)
        )

    @property
    def _shuffle_count(self) -> int:
        """By chance, a graph beats n shuffles of itself once in n + 1 times."""
        share = 1 if self.options.time_order else 1 - _BONFERRONI
        return math.ceil(round(1 / (share * (self.options.significance or 1)), 6)) - 1

    def _shuffled_hops(self) -> list[int]:
        """Where all hops are alike, the bar of the first serves the others too."""
        graph = self.builder.evidence.graph
        return self._order[: 1 if graph and graph.repeats else None]

    def _shuffles(self, count: int, hops: list[int]) -> Iterator[dict[int, HopTest]]:
        evidence = self.builder.evidence
        assert evidence.graph
        with (
            self.clock.apart(_SHUFFLES * (self.options.deadline or math.inf)),
            self.clock.stage("shuffles", count) as advance,
        ):
            started = self.clock.work
            for number in range(count):
                self.clock.charge(_DEALING * work.ENTRY * evidence.counter.size)
                shuffled = evidence.again(evidence.graph.shuffled(number))
                if shuffled.counter.total:
                    yield {hop: HopTest(shuffled.counter.hop(hop), self.builder.catalogue) for hop in hops}
                elif self.options.time_order:
                    raise TooLargeError("Too few sequences are in order of time to learn what chance gives.")
                self.clock.forecast(2 * (self.clock.work - started) / (number + 1) * (count - number - 1))
                advance(1)
