"""The two-step sampler: simple paths steered by a guide, then one transaction at each of their vertices."""

import math

import numpy as np
import pyarrow as pa

from tspmg_neo4j.arrays import Floats, Ids
from tspmg_neo4j.errors import TooLargeError, TspmgError
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.memory import available_bytes
from tspmg_neo4j.monitor import Advance, Monitor
from tspmg_neo4j.options import Weighting
from tspmg_neo4j.sampling.listing import provably_no_path
from tspmg_neo4j.sampling.sample import Sample
from tspmg_neo4j.sampling.source import Source
from tspmg_neo4j.sampling.steps import sort_with_order, step

_ROUND = 1_000_000  # most walks under way at once
_ATTEMPTS_PER_SAMPLE = 50
_SPARE_ATTEMPTS = 4_000_000
_WALK_BYTES, _POSITION_BYTES = 48, 20  # at the peak


def draw(
    source: Source, samples: int, seed: int, weighting: Weighting = "sequences", monitor: Monitor | None = None
) -> Sample:
    """Draw `samples` transaction sequences, ordered by their first transaction.

    There are none where there is provably no path, and fewer only if a writer deletes what was drawn.
    """
    each, free = _WALK_BYTES + _POSITION_BYTES * (source.length + 1), available_bytes()
    if samples * each > free:
        raise TooLargeError(
            f"{samples:,} samples of {source.length} hops need about {samples * each / 1e6:,.0f} MB of memory,"
            f" and {free / 1e6:,.0f} MB are free. Ask for fewer samples."
        )
    random = np.random.default_rng(seed)
    with (monitor or Monitor()).stage("sample", samples) as advance:
        paths, chances, kept_share = _draw_paths(source, samples, random, advance)
        if not kept_share:
            nothing = Transactions(pa.array([], pa.large_string()), np.zeros(1, np.int64), np.zeros(0, np.int32))
            return Sample(nothing, paths, chances, 0.0)
        sizes = source.sizes(paths.ravel()).reshape(paths.shape)
        places = np.stack([(random.random(samples) * column).astype(np.int32) for column in sizes])
        transactions, found = source.fetch(paths.ravel(), places.ravel())
    sequences = found.reshape(paths.shape)
    weights = (sizes.prod(axis=0, dtype=np.float64) if weighting == "sequences" else 1) / chances
    order = sort_with_order(sequences[0])[1]
    if found.min() < 0 or not sizes.all():
        order = order[np.minimum(sequences, sizes - 1).min(axis=0)[order] >= 0]
        if not len(order):
            raise TspmgError("Everything that was sampled has been deleted since. Run again.")
    if weights.max() <= weights.min() * (1 + 1e-12):  # equal but for rounding, which would break ties at random
        weights = np.full(samples, _rounded(weights[0]))
    weights = weights[order]
    total = _rounded((weights / samples).sum() * kept_share)
    return Sample(transactions, sequences.take(order, axis=1), weights, total)


def _rounded(value: float) -> float:
    return float(f"{value:.13g}")


def _draw_paths(
    source: Source, samples: int, random: np.random.Generator, advance: Advance
) -> tuple[Ids, Floats, float]:
    """Return [position, walk] → vertex, each walk's chance, and the share of all attempts that were simple paths."""
    nothing = np.zeros((source.length + 1, 0), np.int32), np.zeros(0), 0.0
    if not source.page_totals.any() or source.read.vertices <= source.length:
        return nothing
    allowed = _ATTEMPTS_PER_SAMPLE * samples + _SPARE_ATTEMPTS
    paths, chances = np.empty((source.length + 1, samples), np.int32), np.empty(samples)
    kept = attempts = 0
    while (missing := samples - kept) > 0:
        if (kept + 3 * math.sqrt(kept) + 3) * allowed < samples * attempts or attempts > allowed:
            raise TspmgError(_too_rare(source.length, kept, attempts))
        # A few too many, because another round costs a database another query for each hop.
        count = min(_ROUND, math.ceil(1.02 * (missing + 30) * (attempts + 1) / (kept + 1)))
        found, found_chances = _attempt(source, count, random, lambda _: advance(0))
        if not attempts and not found.size and provably_no_path(source, advance):
            return nothing
        # Walks come ordered by page, so the surplus must be dropped at random.
        wanted = np.ones(len(found_chances), bool)
        wanted[random.choice(len(wanted), max(0, len(wanted) - missing), replace=False)] = False
        stretch = slice(kept, kept + len(wanted))
        paths[:, stretch], chances[stretch] = found.compress(wanted, axis=1), found_chances[wanted]
        advance(min(missing, len(wanted)))
        kept, attempts = kept + len(wanted), attempts + count
    return paths, chances, kept / attempts


def _attempt(source: Source, count: int, random: np.random.Generator, advance: Advance) -> tuple[Ids, Floats]:
    """Start `count` walks, and return those that neither revisit a vertex nor meet a dead end, with their chances."""
    shares = source.page_totals / source.page_totals.sum()
    counts = random.multinomial(count, shares)
    here, chances = np.repeat(np.arange(len(shares), dtype=np.int32), counts), np.repeat(shares, counts)
    path: list[Ids] = []
    for hops in range(source.length, -1, -1):
        here, moves = step(source.steps if path else source.starts, here, hops, random, advance)
        chances *= moves
        alive = chances > 0
        for earlier in path:
            alive &= earlier != here
        path.append(here)
        if not alive.all():
            path, chances = [column[alive] for column in path], chances[alive]
            here = path[-1]
    return np.stack(path), chances


def _too_rare(length: int, kept: int, attempts: int) -> str:
    affordable = kept * _SPARE_ATTEMPTS // (2 * attempts)
    fewer = f", or samples={affordable}" if kept >= 10 else ""
    return (
        f"Simple paths of {length} hops are too rare to sample: {kept:,} of {attempts:,} walks visited no vertex twice."
        f' Try a smaller length, method="exact"{fewer}.'
    )
