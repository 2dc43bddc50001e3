"""The top-k search, which is the same for every method: only its counter differs."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any

from tspmg_neo4j import limits
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.runtime.tolerances import EQUAL
from tspmg_neo4j.search.catalogue import Catalogue
from tspmg_neo4j.search.constraints import Constraints, Goal, Template
from tspmg_neo4j.search.descendants import Descendants
from tspmg_neo4j.search.growth import Growth
from tspmg_neo4j.search.hierarchy import Hierarchy
from tspmg_neo4j.search.prefixes import PrefixSearch
from tspmg_neo4j.search.ranking import Ranking, Scorer
from tspmg_neo4j.search.space import Space

_CAUTION = 0.85  # the first guess at the floor is this share of what independent positions would give
_JUDGED_CAUTION = 0.3  # a scorer turns most patterns down, or scores them below their support
_LEAST_BEAM = 512
_KEPT_SPACES = 8  # whole ones, between rounds
_DESCENT = 3  # by which a guess at the floor is lowered


def least_support(counter: Counter, frequency: float | None, *, inclusive: bool = True) -> Any:
    """Return the least support whose frequency reaches, or else exceeds, `frequency` as it is written in decimals."""
    if counter.arithmetic.whole:
        threshold = Fraction(str(frequency or 0)) * counter.total
        return max(1, math.ceil(threshold) if inclusive else math.floor(threshold) + 1)
    margin = 1 - EQUAL if inclusive else 1 + EQUAL
    return max(counter.arithmetic.least / 2, (frequency or 0) * counter.total * margin)


class Search:
    """Finds the best patterns that meet some constraints."""

    def __init__(
        self,
        counter: Counter,
        catalogue: Catalogue,
        constraints: Constraints,
        closed: bool = False,
        maximal: bool = False,
        beam: bool = False,
    ) -> None:
        """A `beam` search follows only the likeliest prefixes, so its time is bounded, but it may miss rows."""
        hierarchy = Hierarchy(counter.indexes[0].table.ancestors)
        self.counter = counter
        self.catalogue = catalogue
        self.constraints = constraints.under(hierarchy)
        self.beam = beam
        unlimited = constraints.max_items >= limits.MAX_TRANSACTION_ITEMS and not constraints.distinct
        closures = (closed or maximal) and unlimited
        self.goal = Goal(constraints.max_items, closed, maximal, closures, hierarchy=hierarchy)
        self._spaces: dict[Template, Space] = {}
        self._descendants = None
        # Within one template, closures take in descendants by themselves.
        if self.goal.condensed and not hierarchy.flat and not (closures and len(self.constraints.templates) == 1):
            self._descendants = Descendants(counter, catalogue, self.constraints)

    def run(
        self,
        k: int | None,
        least: Any,
        scorer: Scorer | None = None,
        scores: tuple[float, float] = (0, math.inf),
        most_rows: int = limits.MAX_ROWS,
    ) -> Ranking:
        """Return the `k` best rows, or all, with a support of at least `least`. Without `k` they are not yet in order.

        Each round finds all rows above a guess at the floor. If there are too few, the next round guesses lower.
        Guesses stay within `scores`, so rows below that range may be left out.
        """
        ranking = Ranking(self.counter, self.catalogue, k, least, most_rows, scorer)
        # Whether a row is closed or maximal depends on larger patterns, even if those rank too low to be rows.
        ranking.breaks_ties &= not self.goal.condensed
        ranking.rises = not self.goal.maximal
        if not self.counter.total:
            return ranking
        enough, highest = scores
        if k and highest and not self.goal.maximal:
            caution = _JUDGED_CAUTION if scorer else _CAUTION
            ranking.guess = min(caution * self.guess_floor(k), highest)
        descent = _DESCENT
        while True:
            rows = len(ranking.scores)
            for template in self.constraints.templates:
                self._explore(self._whole_space(template), ranking)
            if ranking.last_score >= ranking.guess or ranking.guess <= max(least, enough):
                return ranking
            descent = _DESCENT if len(ranking.scores) > rows else 2 * descent
            ranking.guess = max(ranking.last_score, ranking.guess / descent, enough)

    def guess_floor(self, k: int, *, or_fewer: bool = True) -> float:
        """As `Space.guess_floor`, for the best of the templates."""
        spaces = map(self._whole_space, self.constraints.templates)
        return max((space.guess_floor(self.counter, k, or_fewer) for space in spaces), default=0)

    def _whole_space(self, template: Template) -> Space:
        if template in self._spaces:
            return self._spaces[template]
        space = Space.whole(self.counter, self.constraints, template)
        if len(self._spaces) < _KEPT_SPACES:
            self._spaces[template] = space
        return space

    def _explore(self, space: Space, ranking: Ranking) -> None:
        counter = self.counter
        goal = self.goal
        if self.beam and ranking.k:
            goal = replace(goal, beam=max(_LEAST_BEAM, 2 * ranking.k))
        while True:
            space = space.narrowed(counter, ranking.floor)
            if space.empty:
                return
            seeds = [space.seeds(counter, self.catalogue, at, closed=goal.closures) for at in range(len(space.live))]
            growth = Growth(counter, space, seeds, ranking, goal, self._descendants)
            if PrefixSearch(growth, self.constraints.distinct).run():
                growth.run()
                return
