"""What a sample can say about patterns that were picked from very many, partly by luck."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from tspmg_neo4j.runtime.arrays import Array, Floats, Mask
from tspmg_neo4j.sampling.sample import Sample

_NORMAL = NormalDist()
_TAIL = 0.0125  # half of each side's 2.5%: the rest allows for skewed weights and an estimated variance
PLAIN = -_NORMAL.inv_cdf(_TAIL)  # standard errors, for a pattern that was named beforehand
_MEASURED_WALKS = 50_000  # that are looked at to learn how many items a transaction has


def luckiest(log_rivals: Floats) -> Floats:
    """Return by how many standard errors the luckiest of so many estimates is too high, but for a chance of `_TAIL`."""
    depths = np.linspace(PLAIN, 37, 400)
    return np.interp(log_rivals, [math.log(_TAIL / _upper_tail(z)) for z in depths], depths)


def _upper_tail(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2


class Luck:
    """Bounds the rivals of a pattern of frequency f: at most (the patterns of its shape in a sequence) / f."""

    def __init__(self, sample: Sample) -> None:
        self._samples = len(sample.weights)
        self._items = max(1, len(sample.transactions.items))
        some = sample.sequences[:, :: 1 + self._samples // _MEASURED_WALKS]
        sizes = sample.transactions.offsets[some + 1] - sample.transactions.offsets[some]
        self._sizes = [np.unique(at, return_counts=True) for at in sizes]

    def depths(self, shapes: Array, frequencies: Floats) -> Floats:
        """Return `luckiest` for patterns with so many items at each position."""
        log_shapes = np.zeros(len(shapes))
        for position, wanted in enumerate(shapes.T):
            distinct, places = np.unique(wanted, return_inverse=True)
            log_shapes += np.array([self._log_subsets(position, size) for size in distinct.tolist()])[places]
        log_rivals = log_shapes - np.log(np.maximum(frequencies, 1 / max(1, self._samples)))
        return luckiest(np.minimum(log_rivals, shapes.sum(axis=1) * math.log(self._items)))

    @property
    def least_hits(self) -> int:
        """With 2 z² hits, a pattern that was z standard errors lucky still has half the frequency that it shows."""
        single_items = np.ones((1, len(self._sizes)), int)
        hits = 50
        for _ in range(2):  # z depends a little on the frequency
            (depth,) = self.depths(single_items, np.array([hits / max(1, self._samples)]))
            hits = math.ceil(2 * depth**2)
        return hits

    def _log_subsets(self, position: int, size: int) -> float:
        """Return ln of the mean number of itemsets of a size in a transaction at a position."""
        sizes, counts = self._sizes[position]
        subsets = sum(
            math.comb(held, size) * count for held, count in zip(sizes.tolist(), counts.tolist(), strict=True)
        )
        return math.log(subsets) - math.log(counts.sum()) if subsets else 0.0


@dataclass(frozen=True)
class Estimates:
    """The frequencies of some patterns in a sample."""

    frequencies: Floats
    sizes: Floats  # each one's own effective sample size, f(1 − f) / variance, for judging if it is too high
    upward_sizes: Floats  # the same for judging if it is too low
    luck: Floats  # as `Luck.depths` gives it

    @classmethod
    def of(
        cls, size: float, frequencies: Floats, squared_shares: Floats, luck: Floats, heavy_share: float = 0.0
    ) -> "Estimates":
        """With `squared_shares` the patterns' shares of Σ w², the variance is Σ w²(x − f)² / (Σw)².

        A pattern that missed its heavy walks is too low, and yet looks precise. So each side also allows for one walk
        with the `heavy_share`: it holds the pattern for the upper bound, and lacks it for the lower.
        """
        size = max(size, 1)
        spread = squared_shares * (1 - frequencies) ** 2 + (1 - squared_shares) * frequencies**2
        # One more walk of typical weight on either side keeps the ratio defined at a frequency of 0 or 1.
        of_one_walk = frequencies * (1 - frequencies) + 1 / size
        variances = (np.maximum(spread, 0) + 1 / size) / size
        downward = variances + (heavy_share * frequencies) ** 2
        upward = variances + (heavy_share * (1 - frequencies)) ** 2
        return cls(frequencies, of_one_walk / downward, of_one_walk / upward, luck)

    @property
    def errors(self) -> Floats:
        """The standard errors, on whichever side is the less sure."""
        return self._errors(np.minimum(self.sizes, self.upward_sizes))

    @property
    def least(self) -> Floats:
        """The frequencies that the patterns surely have, however lucky they were."""
        return bound(self.frequencies, self.sizes, -self.luck)

    def with_frequencies(self, frequencies: Floats) -> "Estimates":
        return replace(self, frequencies=frequencies)

    def intervals(self, scores: Floats | None = None) -> tuple[Floats, Floats]:
        """Return 95% bounds for rows that came out on top by their `scores`, or else were picked in some other way.

        A row `m` standard errors above the cut may be there by luck, so its lower bound lies `z` standard errors down,
        where P(Z > z) / P(Z > z − m) is the allowed tail, given that it made the cut.
        """
        if scores is None:
            return self.least, bound(self.frequencies, self.upward_sizes, self.luck)
        depths = np.linspace(8, PLAIN + 1e-3, 200)
        margins = [z + _NORMAL.inv_cdf(_upper_tail(z) / _TAIL) for z in depths]
        above_the_cut = (scores - scores.min(initial=np.inf)) / self._errors(self.sizes)
        depth = np.interp(above_the_cut, margins, depths, left=np.inf)
        low = bound(self.frequencies, self.sizes, -np.minimum(depth, self.luck))
        return low, bound(self.frequencies, self.upward_sizes, PLAIN)

    def beat(self, runner_up: float, scores: Floats | None = None) -> Mask:
        """Return which rows are surely in the true top k, given the score of the best pattern left out.

        A row is outside it only if one of the true top k was left out and beats the row. So the row must clear the
        runner-up by its own error, at the luckiest, and by an error that none of k patterns is likely to pass.
        """
        if scores is None:
            scores = self.frequencies
            rival = np.array(runner_up)
        else:
            rival = np.array(0.5)  # a score other than frequency does not bound the variance
        depth = -_NORMAL.inv_cdf(_TAIL / max(1, len(self.sizes)))
        rival_error = bound(rival, self.upward_sizes.min(initial=np.inf), depth) - rival
        own_error = self.frequencies - self.least
        return scores - own_error > runner_up + rival_error

    def _errors(self, sizes: Floats) -> Floats:
        return np.sqrt(np.maximum(self.frequencies * (1 - self.frequencies), 1 / sizes) / sizes)


def bound(frequencies: Floats, sizes: Floats | float, z: Floats | float) -> Floats:
    """Return the true frequency from which an estimate would lie `z` standard errors below.

    This is Wilson's bound. Few hits are skewed upward, so a lower bound is at most Wilson and Hilferty's for a count.
    """
    share = np.clip(frequencies, 0, 1)
    reach = z * np.sqrt(share * (1 - share) / sizes + (z / (2 * sizes)) ** 2)
    wilson = np.clip((share + z**2 / (2 * sizes) + reach) / (1 + z**2 / sizes), 0, 1)
    hits = np.maximum(share * sizes, 1)
    skewed = share * np.maximum(1 - (1 - share) / (9 * hits) + z * np.sqrt((1 - share) / hits) / 3, 0) ** 3
    upper = np.maximum(wilson, frequencies)
    lower = np.minimum(np.minimum(wilson, skewed), frequencies)
    return np.where(np.asarray(z) > 0, upper, lower)
