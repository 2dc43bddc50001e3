"""How unlikely Σ score · value is to be so high, if the values were dealt out at random within groups of peers.

The sum's cumulant function is K(t) = Σ over units ln mean exp(t · score · value), with the mean over the values of the
unit's group. The saddlepoint gives the deviate z = √(2 · max over t of (t · sum − K(t))). Unlike a normal law, that
allows for rare items and for hubs, and it needs no shuffles.
"""

import math

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from tspmg_neo4j.chance.bins import Bins
from tspmg_neo4j.runtime.arrays import Floats, Ids
from tspmg_neo4j.runtime.kernels import inlined, kernel
from tspmg_neo4j.runtime.tolerances import DIGITS, rounded

_MOST_STEPS = 40
_PRECISION = 1e-7  # of z², at which the search for the saddlepoint ends


def surprise_of(z: Floats) -> Floats:
    """Return −ln p for normal deviates, to one side."""
    return -log_ndtr(-z)


def z_of(surprises: Floats) -> Floats:
    """Return the normal deviates of the p-values exp(−surprise), as they are reported: 0 where p is ½ or more."""
    return rounded(np.maximum(-ndtri_exp(-np.asarray(surprises, float)), 0), DIGITS - 7) + 0.0


def deviates(scores: Bins, values: Bins, group_sizes: Floats, pairs: Ids, sums: Floats, needed: Floats) -> Floats:
    """Return z for each pair of a row of `scores` and one of `values`, whose Σ score · value is in `sums`.

    No z exceeds the plain normal deviate. Where that is below `needed`, it is returned instead.
    """
    found = np.zeros(len(pairs))
    _deviates(scores, values, group_sizes, pairs, sums, needed, found=found)
    return found


@inlined
def _stretch(bins: Bins, row: int, group: int) -> range:
    at = row * bins.ratios.shape[1] + group
    return range(bins.offsets[at], bins.offsets[at + 1])


@inlined
def _cumulants(
    scores: Bins, values: Bins, group_sizes: Floats, score_row: int, value_row: int, tilt: float
) -> tuple[float, float, float]:
    """Return K and its first two derivatives, as if each bin's figures were equal."""
    level = slope = curvature = 0.0
    for group in range(len(group_sizes)):
        least = greatest = 0.0
        for value in _stretch(values, value_row, group):
            least = min(least, values.means[value])
            greatest = max(greatest, values.means[value])
        if least == greatest:
            continue
        for score in _stretch(scores, score_row, group):
            own = scores.means[score]
            top = own * (greatest if own > 0 else least)  # taken out, so that nothing overflows
            mass = first = second = 0.0
            for value in _stretch(values, value_row, group):
                product = own * values.means[value]
                weight = values.counts[value] * math.exp(tilt * (product - top))
                mass += weight
                first += weight * product
                second += weight * product * product
            level += scores.counts[score] * (tilt * top + math.log(mass / group_sizes[group]))
            slope += scores.counts[score] * first / mass
            curvature += scores.counts[score] * (second / mass - (first / mass) ** 2)
    return level, slope, curvature


@inlined
def _binned_squares(bins: Bins, row: int, group: int) -> float:
    total = 0.0
    for at in _stretch(bins, row, group):
        total += bins.counts[at] * bins.means[at] ** 2
    return total


@kernel
def _deviates(
    scores: Bins, values: Bins, group_sizes: Floats, pairs: Ids, sums: Floats, needed: Floats, found: Floats
) -> None:
    for pair in range(len(pairs)):
        score_row = pairs[pair, 0]
        value_row = pairs[pair, 1]
        seen = sums[pair]
        variance = 0.0
        for group in range(len(group_sizes)):
            variance += scores.squares[score_row, group] * values.squares[value_row, group] / group_sizes[group]
        if seen <= 0 or variance <= 0:
            continue
        found[pair] = seen / math.sqrt(variance)
        if found[pair] < needed[pair]:
            continue

        lost = variance  # within the bins. It is added to K as a normal term
        for group in range(len(group_sizes)):
            kept = _binned_squares(scores, score_row, group) * _binned_squares(values, value_row, group)
            lost -= kept / group_sizes[group]
        lost = max(lost, 0.0)

        # Newton's method for ln K' = ln sum, within a bracket.
        low = 0.0
        high = math.inf
        tilt = math.log1p(found[pair]) / math.sqrt(variance)
        rate = 0.0
        for _ in range(_MOST_STEPS):
            level, slope, curvature = _cumulants(scores, values, group_sizes, score_row, value_row, tilt)
            slope += lost * tilt
            curvature += lost
            rate = max(rate, tilt * seen - level - lost * tilt**2 / 2)
            if curvature <= 0 or (seen - slope) ** 2 <= _PRECISION * rate * curvature:
                break
            if slope < seen:
                low = tilt
            else:
                high = tilt
            tilt = min(tilt + math.log(seen / slope) * slope / curvature, 8 * tilt)
            if not low < tilt < high:
                tilt = (low + high) / 2
        found[pair] = min(found[pair], math.sqrt(2 * rate))
