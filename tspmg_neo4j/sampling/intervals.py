"""Error bars for the rows of a sampled result."""

from statistics import NormalDist

import numpy as np

from tspmg_neo4j.arrays import Floats, Mask
from tspmg_neo4j.sampling.sample import Sample

_NORMAL = NormalDist()
_TAIL = 0.0125  # half of each side's 2.5%: the rest allows for skewed weights and an estimated variance
_PLAIN = -_NORMAL.inv_cdf(_TAIL)
_LUCKIEST = 5.0  # standard errors: of 100,000 independent estimates, one is this much too high in 3% of samples


def effective_size(sample: Sample) -> float:
    """Return (Σw)² / Σw², the size of an unweighted sample that is as precise."""
    if not len(sample.weights):
        return 0.0
    weights = sample.weights / sample.weights.max()
    return float(weights.sum() ** 2 / np.square(weights).sum())


def intervals(
    sample: Sample, frequencies: Floats, squared_shares: Floats, scores: Floats | None = None
) -> tuple[Floats, Floats]:
    """Return 95% bounds on the frequencies of rows that were reported because their `scores` came out on top.

    `frequencies` are the rows' shares of the weight, and the default scores. `squared_shares` are their shares of the
    sum of squared weights. A row `m` standard errors above the cut may be there by luck, so its lower bound lies `z`
    standard errors down, where P(Z > z) / P(Z > z − m) is the allowed tail, given that it made the cut.
    """
    if not len(frequencies):
        return frequencies, frequencies
    scores = frequencies if scores is None else scores
    sizes = _row_sizes(sample, frequencies, squared_shares)
    errors = np.sqrt(np.maximum(frequencies * (1 - frequencies), 1 / sizes) / sizes)
    depths = np.linspace(_LUCKIEST, _PLAIN + 1e-3, 200)
    margins = [z + _NORMAL.inv_cdf(_NORMAL.cdf(-z) / _TAIL) for z in depths]
    depth = np.interp((scores - scores.min()) / errors, margins, depths)
    return _wilson(frequencies, sizes, -depth), _wilson(frequencies, sizes, _PLAIN)


def certain(
    sample: Sample, frequencies: Floats, squared_shares: Floats, runner_up: float, scores: Floats | None = None
) -> Mask:
    """Return which rows are surely in the true top k, given the score of the best pattern left out.

    A row is outside it only if one of the true top k was left out and beats the row. So the row must clear the
    runner-up by its own error, at the luckiest, and by an error that none of k patterns is likely to pass.
    """
    if not len(frequencies):
        return np.zeros(0, bool)
    sizes = _row_sizes(sample, frequencies, squared_shares)
    rival = np.array(runner_up if scores is None else 0.5)  # a score other than frequency does not bound the variance
    rival_error = _wilson(rival, sizes.min(), -_NORMAL.inv_cdf(_TAIL / len(sizes))) - rival
    own_errors = frequencies - _wilson(frequencies, sizes, -_LUCKIEST)
    return (frequencies if scores is None else scores) - own_errors > runner_up + rival_error


def _row_sizes(sample: Sample, frequencies: Floats, squared_shares: Floats) -> Floats:
    """Return each row's own effective size, f(1 − f) / variance, where variance = Σ w²(x − f)² / (Σw)²."""
    size = effective_size(sample)
    spread = squared_shares * (1 - frequencies) ** 2 + (1 - squared_shares) * frequencies**2
    # One more walk of typical weight on either side keeps the ratio defined at a frequency of 0 or 1.
    return size * (frequencies * (1 - frequencies) + 1 / size) / (np.maximum(spread, 0) + 1 / size)


def _wilson(frequencies: Floats, sizes: Floats, z: Floats | float) -> Floats:
    """Return the true frequency from which an estimate would lie `z` standard errors below."""
    share = np.clip(frequencies, 0, 1)
    reach = z * np.sqrt(share * (1 - share) / sizes + (z / (2 * sizes)) ** 2)
    bound = np.clip((share + z**2 / (2 * sizes) + reach) / (1 + z**2 / sizes), 0, 1)
    return np.where(np.asarray(z) > 0, np.maximum(bound, frequencies), np.minimum(bound, frequencies))
