"""How many walks to keep. The proofs are in docs/sampling.md."""

import math
from collections.abc import Callable

import numpy as np

from tspmg_neo4j import limits
from tspmg_neo4j.arrays import Array, Floats, Ids, entry_places, entry_rows
from tspmg_neo4j.errors import TooLargeError
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options import DEFAULT_SAMPLES, MineOptions, Weighting
from tspmg_neo4j.sampling.listing import live_steps, live_vertices
from tspmg_neo4j.sampling.source import Source
from tspmg_neo4j.sampling.steps import row_sums
from tspmg_neo4j.sampling.walks import draw

_PILOT = 100_000


def sample_size(source: Source, options: MineOptions, monitor: Monitor | None = None) -> int:
    """Return `samples`, or enough that every frequency is within `epsilon` / 2 with probability 1 − `delta`."""
    if options.epsilon is None or not source.page_totals.any():
        return options.samples or DEFAULT_SAMPLES
    monitor = monitor or Monitor()
    delta, evenness = options.delta, 1.0
    if source.guide != options.weighting:
        delta /= 2  # the other half is the chance that the pilot overstates the evenness
        evenness = _evenness(source, options, delta, monitor)
    exponent = union_exponent(source, delta, monitor)
    # One pattern errs to one side with probability at most (1 − a(1 − exp(−ε²/2)))^m.
    decay = -math.log1p(evenness * math.expm1(-(options.epsilon**2) / 2))
    if exponent <= decay * limits.MAX_SAMPLES:
        return math.ceil(exponent / decay)
    refusal = f"epsilon={options.epsilon:g} needs more than the limit of {limits.MAX_SAMPLES:,} samples."
    needed = -math.expm1(-exponent / limits.MAX_SAMPLES)
    if needed < 0.39 * evenness:  # so epsilon is below 1
        affordable = math.sqrt(-2 * math.log1p(-needed / evenness))
        refusal += f" The smallest affordable is epsilon={1.006 * affordable:.3g}."  # never rounded down
    if evenness < 1:
        refusal += f' With guide="{options.weighting}" the weights are equal, which needs fewer.'
    raise TooLargeError(refusal)


def union_exponent(source: Source, delta: float, monitor: Monitor) -> float:
    """Return ln(2Q / δ), where Q = Σ over walks Π z(v) and z(v) = Σ over v's transactions (2^size − 1)."""
    if not source.page_totals.any():
        return 0.0

    def log_itemsets(vertices: Ids) -> Floats:
        sizes = source.sizes(vertices)
        owners, places = entry_rows(sizes), entry_places(sizes)
        transactions, found = source.fetch(vertices[owners], places.astype(np.int32))
        owners, found = owners[found >= 0], found[found >= 0]
        items = transactions.offsets[found + 1] - transactions.offsets[found]
        with np.errstate(divide="ignore"):
            return _reduce(np.logaddexp, owners, items * math.log(2) + np.log1p(-np.exp2(-items)), len(vertices))

    return math.log(2) - math.log(delta) + max(0.0, _over_walks(source, log_itemsets, monitor, heaviest=False))


def _log_heaviest_weight(source: Source, weighting: Weighting, monitor: Monitor) -> float:
    """Return the logarithm of the largest weight that any walk would be given."""

    def log_sizes(vertices: Ids) -> Floats:
        return np.log(np.maximum(source.sizes(vertices), 1)) if weighting == "sequences" else np.zeros(len(vertices))

    return _over_walks(source, log_sizes, monitor, heaviest=True)


def _evenness(source: Source, options: MineOptions, delta: float, monitor: Monitor) -> float:
    """Return a lower bound on a, the mean weight of a kept walk over the largest, that fails with chance `delta`."""
    seed = int(np.random.default_rng([options.random_seed or 0, 1]).integers(2**63))  # independent of the sample's
    weights = draw(source, _PILOT, seed, options.weighting, monitor).weights
    if not len(weights):
        return 1.0
    seen = float(np.exp(np.log(weights) - _log_heaviest_weight(source, options.weighting, monitor)).sum())
    # Bernstein: a sum of variables in [0, 1] with mean μ passes μ + sqrt(2μt) + 2t/3 with chance at most exp(−t).
    t = -math.log(delta)
    root = math.sqrt(max(seen - t / 6, 0)) - math.sqrt(t / 2)
    return min(1.0, max(root, 0) ** 2 / len(weights))


def _over_walks(source: Source, log_factors: Callable[[Ids], Floats], monitor: Monitor, *, heaviest: bool) -> float:
    """Return ln Σ over walks Π factor(v), or with `heaviest`, ln max over walks Π factor(v) / P(walk).

    It holds a few numbers for each vertex, and one batch of edges at a time.
    """
    combine = np.maximum if heaviest else np.logaddexp
    with monitor.stage("sample size") as advance:
        pages = []
        for page in live_vertices(source, 0):
            advance(0)
            pages.append((page, log_factors(page)))
        vertices = np.concatenate([page for page, _ in pages])
        factors = np.full(vertices.max(initial=0) + 2, -np.inf)  # the last stands for vertices added meanwhile
        factors[vertices] = np.concatenate([logs for _, logs in pages])
        values = factors
        for hops in range(source.length + 1):
            last = hops == source.length
            batches = (
                source.starts(np.arange(len(pages), dtype=np.int32), hops) if last else source.steps(vertices, hops)
            )
            reduced = []
            for choices in batches:
                advance(0)
                rows, places = live_steps(choices)
                terms = values.take(choices.vertices(places), mode="clip")
                if heaviest:
                    sums = source.page_totals.sum() if last else row_sums(choices)[rows]
                    terms += np.log(sums / choices.entries[places])
                reduced.append(_reduce(combine, rows, terms, len(choices.offsets) - 1))
            if not last:
                values = factors.copy()
                values[vertices] += np.concatenate(reduced)
    return float(combine.reduce(np.concatenate(reduced)))


def _reduce(combine: np.ufunc, rows: Array, logs: Floats, count: int) -> Floats:
    reduced = np.full(count, -np.inf)
    combine.at(reduced, rows, logs)
    return reduced
