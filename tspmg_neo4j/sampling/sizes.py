"""How many walks to keep. The proofs are in docs/sampling.md."""

import math

import numpy as np

from tspmg_neo4j.errors import Option, TooLargeError, Words
from tspmg_neo4j.options.mining import DEFAULT_SAMPLES, MineOptions
from tspmg_neo4j.runtime.arrays import Floats, Ids, entry_places, entry_rows
from tspmg_neo4j.runtime.clock import Clock
from tspmg_neo4j.sampling.heavy_walks import log_heaviest_weight
from tspmg_neo4j.sampling.source import WalkSource
from tspmg_neo4j.sampling.walk_sums import WalkSum, combine_logs
from tspmg_neo4j.sampling.walks import draw

_PILOT = 100_000


class SampleLimitError(TooLargeError):
    """An epsilon needs more samples than are allowed."""


def sample_size(source: WalkSource, options: MineOptions, clock: Clock | None = None) -> int:
    """Return `samples`, or enough that every frequency is within `epsilon` / 2 with probability 1 − `delta`."""
    if options.epsilon is None or not source.page_totals.any():
        return options.samples or DEFAULT_SAMPLES
    clock = clock or Clock()
    delta = options.delta
    evenness = 1.0
    if source.guide != options.weighting:
        delta /= 2  # the other half is the chance that the pilot overstates the evenness
        evenness = _evenness(source, options, delta, clock)
    exponent = union_exponent(source, delta, clock)
    # One pattern errs to one side with probability at most (1 − a(1 − exp(−ε²/2)))^m.
    decay = -math.log1p(evenness * math.expm1(-(options.epsilon**2) / 2))
    if exponent > decay * options.sample_limit:
        raise _over_the_limit(options, exponent, evenness)
    return math.ceil(exponent / decay)


def union_exponent(source: WalkSource, delta: float, clock: Clock) -> float:
    """Return ln(2Q / δ), where Q = Σ over walks Π z(v) and z(v) = Σ over v's transactions (2^size − 1)."""
    if not source.page_totals.any():
        return 0.0

    def log_itemsets(position: int, vertices: Ids) -> Floats:
        (sizes,) = source.sizes(vertices[None], position)
        owners = entry_rows(sizes)
        places = entry_places(sizes).astype(np.int32)
        transactions, (found,) = source.fetch(vertices[None, owners], places[None], position)
        owners = owners[found >= 0]
        found = found[found >= 0]
        items = transactions.offsets[found + 1] - transactions.offsets[found]
        with np.errstate(divide="ignore"):
            logs = items * math.log(2) + np.log1p(-np.exp2(-items))
        return combine_logs(logs[None], owners, len(vertices))

    with clock.stage("sample size") as advance:
        (log_patterns,) = WalkSum(log_itemsets).over(source, advance)
    return math.log(2) - math.log(delta) + max(0.0, float(log_patterns))


def _over_the_limit(options: MineOptions, exponent: float, evenness: float) -> SampleLimitError:
    words: Words = [Option("epsilon", options.epsilon)]
    words.append(f" needs more than the limit of {options.sample_limit:,} samples.")
    needed = -math.expm1(-exponent / options.sample_limit)
    if needed < 0.39 * evenness:  # so epsilon is below 1
        affordable = math.sqrt(-2 * math.log1p(-needed / evenness))
        rounded_up = float(f"{1.006 * affordable:.3g}")
        words += [" The smallest affordable is ", Option("epsilon", rounded_up), "."]
    if evenness < 1:
        words += [" With ", Option("guide", options.weighting), " the weights are equal, which needs fewer."]
    return SampleLimitError(*words)


def _evenness(source: WalkSource, options: MineOptions, delta: float, clock: Clock) -> float:
    """Return a lower bound on a, the mean weight of a kept walk over the largest, that fails with chance `delta`."""
    seed = int(np.random.default_rng([options.random_seed or 0, 1]).integers(2**63))  # independent of the sample's
    weights = draw(source, _PILOT, seed, options.weighting, clock, options.rules).weights
    if not len(weights):
        return 1.0
    seen = float(np.exp(np.log(weights) - log_heaviest_weight(source, options.weighting, clock)).sum())
    # Bernstein: a sum of variables in [0, 1] with mean μ passes μ + sqrt(2μt) + 2t/3 with chance at most exp(−t).
    t = -math.log(delta)
    root = math.sqrt(max(seen - t / 6, 0)) - math.sqrt(t / 2)
    return min(1.0, max(root, 0) ** 2 / len(weights))
