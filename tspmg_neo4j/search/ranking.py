"""The best rows so far, and the floor that they set."""

from typing import Any, Protocol

import numpy as np

from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.errors import TooLargeError
from tspmg_neo4j.runtime.arrays import Array, Ids, Mask
from tspmg_neo4j.runtime.hashing import distinct_rows
from tspmg_neo4j.runtime.tolerances import SLACK
from tspmg_neo4j.search.catalogue import Catalogue


class CrowdedError(TooLargeError):
    """Too many patterns reach the floor."""


class TooManyRowsError(TooLargeError):
    """The answer itself is too large, so no other method would help."""


class Scorer(Protocol):
    """Decides which patterns are rows, and scores them in units of support. A score never exceeds the support."""

    scores_by_support: bool

    def __call__(self, patterns: Ids, supports: Array, floor: float) -> tuple[Mask, Array]:
        """Return which patterns are rows, and all scores. One that scores below `floor` may be refused unseen."""

    def spares(self, prefixes: Ids) -> Mask:
        """Tell which prefixes of two or more itemsets may begin a row, just as they are."""


class Ranking:
    """Orders rows by score, then support, then fewer items, then their itemsets, and keeps the first `k`."""

    def __init__(
        self,
        counter: Counter,
        catalogue: Catalogue,
        k: int | None,
        least: float,
        most_rows: int,
        scorer: Scorer | None = None,
    ) -> None:
        self.catalogue = catalogue
        self.k = k
        self.least = least
        self.most_rows = most_rows
        self.scorer = scorer
        self.comparable = counter.arithmetic.comparable
        self.guess: Any = 0  # the search looks only this far down for now
        self.rises = True  # whether the floor follows the k-th row
        self.breaks_ties = scorer is None or scorer.scores_by_support
        self.patterns = np.zeros((0, counter.length + 1), np.int32)
        self.supports: Array = np.zeros(0, np.int64)
        self.scores: Array = np.zeros(0, np.int64)

    @property
    def last_score(self) -> Any:
        """The score of the k-th row, or 0 while there are fewer."""
        return self.scores[-1].item() if len(self.scores) == self.k else 0

    @property
    def floor(self) -> Any:
        """A pattern with less support than this is of no interest, and neither is any that contains it."""
        score = max(self.guess, self.last_score if self.rises else 0)
        if self.scorer and not self.scorer.scores_by_support:
            score *= 1 - SLACK
        return max(self.least, score)

    def reachable(self, prefixes: Ids, bounds: Array, rest: int = 0) -> Mask:
        """Tell which prefixes, completed by at least `rest` items, could still be rows or be contained in rows."""
        bounds = self.comparable(bounds)
        reachable = bounds >= self.floor
        if not (self.breaks_ties and self.last_score):
            return reachable
        tied = np.flatnonzero(reachable & (bounds <= self.last_score))
        sizes = self.catalogue.sizes
        last = self.patterns[-1]
        order = np.sign(sizes[prefixes[tied]].sum(axis=1) + rest - sizes[last].sum())
        for position in range(prefixes.shape[1]):
            undecided = np.flatnonzero(order == 0)
            if len(undecided):
                ranks = self.catalogue.ranks(np.r_[prefixes[tied[undecided], position], last[position]])
                order[undecided] = np.sign(ranks[:-1] - ranks[-1])
        reachable[tied] = order <= 0
        return reachable

    def offer(self, patterns: Ids, supports: Array) -> None:
        """Take in patterns that reach the floor. Those already here are not added again."""
        scores = self.comparable(supports)
        if self.scorer and len(patterns):
            rows, scores = self.scorer(patterns, supports, self.last_score)
            patterns = patterns[rows]
            supports = supports[rows]
            scores = scores[rows]
        if not len(patterns):
            return
        self.patterns = np.concatenate([self.patterns, patterns])
        self.supports = np.r_[self.supports, supports]
        self.scores = np.r_[self.scores, scores]
        if self.k or len(self.scores) > self.most_rows:
            self.settle(ordered=bool(self.k))

    def settle(self, *, ordered: bool = True) -> None:
        """Drop repeats, put the rows in order, and cut them off at `k`."""
        if self.k and len(self.scores) > 2 * self.k:  # an offer repeats at most the k rows that were here
            self._take(self.scores >= np.partition(self.scores, -2 * self.k)[-2 * self.k])
        self._take(distinct_rows(self.patterns)[0])
        if not self.k and len(self.scores) > self.most_rows:
            raise TooManyRowsError(f"More than {self.most_rows:,} patterns reach that frequency.")
        if ordered and len(self.scores):
            sizes = self.catalogue.sizes[self.patterns].sum(axis=1)
            keys = (*self.catalogue.ranks(self.patterns).T[::-1], sizes, -self.comparable(self.supports), -self.scores)
            self._take(np.lexsort(keys)[: self.k])

    def _take(self, rows: Array) -> None:
        self.patterns = self.patterns[rows]
        self.supports = self.supports[rows]
        self.scores = self.scores[rows]
