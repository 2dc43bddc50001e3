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
    return np.interp(log_rivals, [math.log(2 * _TAIL / math.erfc(z / math.sqrt(2))) for z in depths], depths)


class Luck:
    """Bounds the rivals of a pattern of frequency f: at most (the patterns of its shape in a sequence) / f."""

    def __init__(self, sample: Sample) -> None:
        self._samples, self._items = len(sample.weights), max(1, len(sample.transactions.items))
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
        hits, single = 50, np.ones((1, len(self._sizes)), int)
        for _ in range(2):
            hits = math.ceil(2 * self.depths(single, np.array([hits / max(1, self._samples)]))[0] ** 2)
        return hits

    def _log_subsets(self, position: int, size: int) -> float:
        sizes, counts = self._sizes[position]
        subsets = sum(
            math.comb(*pair) * count
            for *pair, count in zip(sizes.tolist(), [size] * len(sizes), counts.tolist(), strict=True)
        )
        return math.log(subsets) - math.log(counts.sum()) if subsets else 0.0


@dataclass(frozen=True)
class Estimates:
    """The frequencies of some patterns in a sample."""

    frequencies: Floats
    sizes: Floats  # each one's own effective sample size, f(1 − f) / variance
    luck: Floats  # as `Luck.depths` gives it

    @classmethod
    def of(cls, size: float, frequencies: Floats, squared_shares: Floats, luck: Floats) -> "Estimates":
        """With `squared_shares` the patterns' shares of Σ w², the variance is Σ w²(x − f)² / (Σw)²."""
        size = max(size, 1)
        spread = squared_shares * (1 - frequencies) ** 2 + (1 - squared_shares) * frequencies**2
        # One more walk of typical weight on either side keeps the ratio defined at a frequency of 0 or 1.
        return cls(
            frequencies, size * (frequencies * (1 - frequencies) + 1 / size) / (np.maximum(spread, 0) + 1 / size), luck
        )

    @property
    def errors(self) -> Floats:
        return np.sqrt(np.maximum(self.frequencies * (1 - self.frequencies), 1 / self.sizes) / self.sizes)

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
            return self.least, bound(self.frequencies, self.sizes, self.luck)
        depths = np.linspace(8, PLAIN + 1e-3, 200)
        margins = [z + _NORMAL.inv_cdf(math.erfc(z / math.sqrt(2)) / 2 / _TAIL) for z in depths]
        depth = np.interp((scores - scores.min(initial=np.inf)) / self.errors, margins, depths, left=np.inf)
        low = bound(self.frequencies, self.sizes, -np.minimum(depth, self.luck))
        return low, bound(self.frequencies, self.sizes, PLAIN)

    def beat(self, runner_up: float, scores: Floats | None = None) -> Mask:
        """Return which rows are surely in the true top k, given the score of the best pattern left out.

        A row is outside it only if one of the true top k was left out and beats the row. So the row must clear the
        runner-up by its own error, at the luckiest, and by an error that none of k patterns is likely to pass.
        """
        rival = np.array(
            runner_up if scores is None else 0.5
        )  # a score other than frequency does not bound the variance
        depth = -_NORMAL.inv_cdf(_TAIL / max(1, len(self.sizes)))
        rival_error = bound(rival, self.sizes.min(initial=np.inf), depth) - rival
        return (self.frequencies if scores is None else scores) - (
            self.frequencies - self.least
        ) > runner_up + rival_error


def bound(frequencies: Floats, sizes: Floats | float, z: Floats | float) -> Floats:
    """Return the true frequency from which an estimate would lie `z` standard errors below.

    This is Wilson's bound. Few hits are skewed upward, so a lower bound is at most Wilson and Hilferty's for a count.
    """
    share = np.clip(frequencies, 0, 1)
    reach = z * np.sqrt(share * (1 - share) / sizes + (z / (2 * sizes)) ** 2)
    wilson = np.clip((share + z**2 / (2 * sizes) + reach) / (1 + z**2 / sizes), 0, 1)
    hits = np.maximum(share * sizes, 1)
    skewed = share * np.maximum(1 - (1 - share) / (9 * hits) + z * np.sqrt((1 - share) / hits) / 3, 0) ** 3
    return np.where(
        np.asarray(z) > 0, np.maximum(wilson, frequencies), np.minimum(np.minimum(wilson, skewed), frequencies)
    )
