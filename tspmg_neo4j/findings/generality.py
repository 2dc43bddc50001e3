"""Where items have parents, an effect shows at several levels at once. This picks the level to which it belongs."""

from collections import defaultdict
from itertools import product

import numpy as np

from tspmg_neo4j.counting.index import Itemset
from tspmg_neo4j.findings.analysis import Analysis
from tspmg_neo4j.runtime.arrays import Ids, Mask
from tspmg_neo4j.runtime.hashing import find_rows

_USUAL_LIFT = 1.5  # by which levels must differ where there is no `min_lift` above 1


class Generality:
    """Judges the ties of one hop. A broader pair has an ancestor in place of an item at either end, or at both."""

    def __init__(self, analysis: Analysis, hop: int) -> None:
        self._catalogue = analysis.builder.catalogue
        self._ancestors = analysis.evidence.transactions.ancestors
        min_lift = analysis.options.min_lift or 0
        self._step = min_lift if min_lift > 1 else _USUAL_LIFT
        pairs, supports, _ = analysis.candidates(hop)
        passing = analysis.ties(hop).passes(pairs)
        self._ties = pairs[passing]
        self._supports = supports[passing].astype(float)
        self._expected = analysis.chance.expected(self._ties, hop)
        self._fitting = self._judge(self._broader_ties())

    def fits(self, pairs: Ids) -> Mask:
        """Tell which ties are at the level of their effect."""
        return self._fitting[find_rows(pairs, self._ties)]

    def _judge(self, broader: list[list[int]]) -> Mask:
        """Go from the narrowest ties up, since a tie is broader than another only if it has fewer ties above it."""
        lifts = self._supports / self._expected
        fitting = np.zeros(len(lifts), bool)
        explained: dict[int, float] = defaultdict(float)  # tie → the excess of the narrower ones that fit
        for tie in sorted(range(len(lifts)), key=lambda tie: -len(broader[tie])):
            stands_out = lifts[tie] >= self._step * lifts[broader[tie]].max(initial=0)
            own_excess = self._supports[tie] - self._expected[tie] - explained[tie]
            stands_alone = not explained[tie] or own_excess >= (self._step - 1) * self._expected[tie]
            fitting[tie] = stands_out and stands_alone
            if fitting[tie]:
                for above in broader[tie]:
                    explained[above] += own_excess
        return fitting

    def _broader_ties(self) -> list[list[int]]:
        """Return for each tie the places of the broader ones."""
        ties = self._ties.tolist()
        places = {(first, second): place for place, (first, second) in enumerate(ties)}
        used = {*self._ties.ravel().tolist()}
        above = {number: [n for n in self._generalised(number) if n in used] for number in used}
        found = []
        for place, (first, second) in enumerate(ties):
            broader = (places.get(pair, place) for pair in product(above[first], above[second]))
            found.append([other for other in broader if other != place])
        return found

    def _generalised(self, number: int) -> set[int]:
        """Return the itemset, and those in the catalogue that have an ancestor in place of one of its items."""
        assert self._ancestors is not None
        itemset = self._catalogue.itemsets[number]
        others: list[Itemset] = []
        for item in itemset:
            rest = {*itemset} - {item}
            others += [tuple(sorted(rest | {ancestor})) for ancestor in self._ancestors.of(item).tolist()]
        return {self._catalogue.numbers.get(other, number) for other in (itemset, *others)}
