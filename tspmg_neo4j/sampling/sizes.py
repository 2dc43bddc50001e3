"""How many walks to keep. The proofs are in docs/sampling.md."""

import math
from collections.abc import Callable

import numpy as np

from tspmg_neo4j.answers import Weighting
from tspmg_neo4j.errors import Option, TooLargeError, Words
from tspmg_neo4j.options.mining import DEFAULT_SAMPLES, MineOptions
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, entry_places, entry_rows
from tspmg_neo4j.runtime.clock import Clock
from tspmg_neo4j.sampling.scans import live_steps, live_vertices
from tspmg_neo4j.sampling.source import WalkSource
from tspmg_neo4j.sampling.steps import list_sums
from tspmg_neo4j.sampling.walks import draw

_PILOT = 100_000


class SampleLimitError(TooLargeError):
    """An epsilon needs more samples than are allowed."""


def sample_size(source: WalkSource, options: MineOptions, clock: Clock | None = None) -> int:
    """Return `samples`, or enough that every frequency is within `epsilon` / 2 with probability 1 − `delta`."""
    if options.epsilon is None or not source.page_totals.any():
        return options.samples or DEFAULT_SAMPLES
    clock = clock or Clock()
    delta, evenness = options.delta, 1.0
    if source.guide != options.weighting:
        delta /= 2  # the other half is the chance that the pilot overstates the evenness
        evenness = _evenness(source, options, delta, clock)
    exponent = union_exponent(source, delta, clock)
    # One pattern errs to one side with probability at most (1 − a(1 − exp(−ε²/2)))^m.
    decay = -math.log1p(evenness * math.expm1(-(options.epsilon**2) / 2))
    if exponent <= decay * options.sample_limit:
        return math.ceil(exponent / decay)
    refusal: Words = [
        Option("epsilon", options.epsilon),
        f" needs more than the limit of {options.sample_limit:,} samples.",
    ]
    needed = -math.expm1(-exponent / options.sample_limit)
    if needed < 0.39 * evenness:  # so epsilon is below 1
        affordable = math.sqrt(-2 * math.log1p(-needed / evenness))
        refusal += [
            " The smallest affordable is ",
            Option("epsilon", float(f"{1.006 * affordable:.3g}")),
            ".",
        ]  # never rounded down
    if evenness < 1:
        refusal += [" With ", Option("guide", options.weighting), " the weights are equal, which needs fewer."]
    raise SampleLimitError(*refusal)


def union_exponent(source: WalkSource, delta: float, clock: Clock) -> float:
    """Return ln(2Q / δ), where Q = Σ over walks Π z(v) and z(v) = Σ over v's transactions (2^size − 1)."""
    if not source.page_totals.any():
        return 0.0

    def log_itemsets(position: int, vertices: Ids) -> Floats:
        (sizes,) = source.sizes(vertices[None], position)
        owners, places = entry_rows(sizes), entry_places(sizes)
        transactions, (found,) = source.fetch(vertices[None, owners], places[None].astype(np.int32), position)
        owners, found = owners[found >= 0], found[found >= 0]
        items = transactions.offsets[found + 1] - transactions.offsets[found]
        with np.errstate(divide="ignore"):
            return _reduce(np.logaddexp, owners, items * math.log(2) + np.log1p(-np.exp2(-items)), len(vertices))

    return math.log(2) - math.log(delta) + max(0.0, _over_walks(source, log_itemsets, clock, heaviest=False))


def _log_heaviest_weight(source: WalkSource, weighting: Weighting, clock: Clock) -> float:
    """Return the logarithm of the largest weight that any walk would be given."""

    def log_sizes(position: int, vertices: Ids) -> Floats:
        return (
            np.log(np.maximum(source.sizes(vertices[None], position)[0], 1))
            if weighting == "sequences"
            else np.zeros(len(vertices))
        )

    return _over_walks(source, log_sizes, clock, heaviest=True)


def _evenness(source: WalkSource, options: MineOptions, delta: float, clock: Clock) -> float:
    """Return a lower bound on a, the mean weight of a kept walk over the largest, that fails with chance `delta`."""
    seed = int(np.random.default_rng([options.random_seed or 0, 1]).integers(2**63))  # independent of the sample's
    weights = draw(source, _PILOT, seed, options.weighting, clock, options.rules).weights
    if not len(weights):
        return 1.0
    seen = float(np.exp(np.log(weights) - _log_heaviest_weight(source, options.weighting, clock)).sum())
    # Bernstein: a sum of variables in [0, 1] with mean μ passes μ + sqrt(2μt) + 2t/3 with chance at most exp(−t).
    t = -math.log(delta)
    root = math.sqrt(max(seen - t / 6, 0)) - math.sqrt(t / 2)
    return min(1.0, max(root, 0) ** 2 / len(weights))


def _over_walks(
    source: WalkSource, log_factors: Callable[[int, Ids], Floats], clock: Clock, *, heaviest: bool
) -> float:
    """Return ln Σ over walks Π factor(v), or with `heaviest`, ln max over walks Π factor(v) / P(walk).

    It holds a few numbers for each vertex, and one batch of edges at a time.
    """
    combine = np.maximum if heaviest else np.logaddexp
    with clock.stage("sample size") as advance:

        def at(hops: int) -> tuple[Ids, Floats]:
            """Return the vertices that can stand where so many hops are to go, and the factors of all."""
            pages = []
            for page in live_vertices(source, hops):
                advance(0)
                pages.append((page, log_factors(source.length - hops, page)))
            vertices = np.concatenate([page for page, _ in pages])
            factors = np.full(vertices.max(initial=0) + 2, -np.inf)  # the last stands for vertices added meanwhile
            factors[vertices] = np.concatenate([logs for _, logs in pages])
            return vertices, factors

        vertices, factors = at(0)
        values, pages = factors, source.page_totals
        for hops in range(source.length + 1):
            if hops < source.length and not source.repeats:
                vertices, factors = at(hops + 1)
            last = hops == source.length
            batches = (
                source.starts(np.arange(len(pages), dtype=np.int32), hops) if last else source.steps(vertices, hops)
            )
            reduced = []
            for choices in batches:
                advance(0)
                lists, places = live_steps(choices)
                terms = values.take(choices.vertices(places), mode="clip")
                if heaviest:
                    sums = source.page_totals.sum() if last else list_sums(choices)[lists]
                    terms += np.log(sums / choices.entries[places])
                reduced.append(_reduce(combine, lists, terms, len(choices.offsets) - 1))
            if not last:
                values = factors.copy()
                values[vertices] += np.concatenate(reduced)
    return float(combine.reduce(np.concatenate(reduced)))


def _reduce(combine: np.ufunc, lists: Array, logs: Floats, count: int) -> Floats:
    reduced = np.full(count, -np.inf)
    combine.at(reduced, lists, logs)
    return reduced
