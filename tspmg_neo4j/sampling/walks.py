"""The two-step sampler: simple paths steered by a guide, then one transaction at each of their vertices."""

import math
from dataclasses import replace

import numpy as np
import pyarrow as pa

from tspmg_neo4j.answers import Rules, Weighting
from tspmg_neo4j.errors import Option, TooLargeError, TspmgError, Words
from tspmg_neo4j.graph import codec
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.monitor import Advance
from tspmg_neo4j.runtime import memory
from tspmg_neo4j.runtime.arrays import Floats, Ids, sort_with_order
from tspmg_neo4j.runtime.clock import Clock
from tspmg_neo4j.runtime.tolerances import DIGITS, all_equal, rounded
from tspmg_neo4j.sampling.sample import Sample
from tspmg_neo4j.sampling.scans import provably_no_path
from tspmg_neo4j.sampling.source import WalkSource
from tspmg_neo4j.sampling.steps import step

_ROUND = 1_000_000  # most walks under way at once
_ATTEMPTS_PER_SAMPLE = 50
_ROUNDS = 8  # of the sample's size, that are drawn to make up for sequences that break the rules
_SPARE_ATTEMPTS = 4_000_000
# At the peak.
_WALK_BYTES = 48
_POSITION_BYTES = 20


class NoSequenceKeptError(TooLargeError):
    """The rules removed every sequence that was drawn."""


def draw(
    source: WalkSource,
    samples: int,
    seed: int,
    weighting: Weighting = "sequences",
    clock: Clock | None = None,
    rules: Rules | None = None,
) -> Sample:
    """Draw `samples` transaction sequences, ordered by their first transaction.

    There are none where there is provably no path. There are fewer if a writer deletes what was drawn, or if most
    sequences break the `rules`.
    """
    _check_memory(samples, source.length)
    if not np.isfinite(source.page_totals.sum()):
        raise TooLargeError(f"The paths of {source.length} hops weigh too much to add up. Use smaller weights.")
    random = np.random.default_rng(seed)
    rules = rules or Rules()
    with (clock or Clock()).stage("sample", samples) as advance:
        first = _draw_round(source, samples, random, weighting, rules, advance)
        if not len(first.transactions):
            return first
        bound_by_rules = first.transactions.bound_by(rules)
        rounds = [first]
        kept = len(first.weights)
        drawn = samples
        while bound_by_rules and kept < samples and drawn < _ROUNDS * samples:
            count = min(samples, _tries_for(samples - kept, drawn, kept))
            rounds.append(_draw_round(source, count, random, weighting, rules, advance))
            kept += len(rounds[-1].weights)
            drawn += count
    if not kept and bound_by_rules:
        raise NoSequenceKeptError(f"None of {drawn:,} sampled sequences keeps the rules. Loosen them.")
    if not kept:
        raise TspmgError("Everything that was sampled has been deleted since. Run again.")
    sample = first if len(rounds) == 1 else _joined(rounds, samples, random)
    total = rounded(np.array(sample.total / drawn), DIGITS + 2)
    return replace(sample, total=float(total))


def _check_memory(samples: int, length: int) -> None:
    needed = samples * (_WALK_BYTES + _POSITION_BYTES * (length + 1))
    free = memory.available_bytes()
    if needed > free:
        raise TooLargeError(
            f"{samples:,} samples of {length} hops need about {needed / 1e6:,.0f} MB of memory,"
            f" and {free / 1e6:,.0f} MB are free. Ask for fewer ",
            Option("samples"),
            ".",
        )


def pick(source: WalkSource, paths: Ids, random: np.random.Generator) -> tuple[Transactions, Ids, Ids]:
    """Draw a transaction at each vertex. Return a table, their numbers in it, and the vertices' sizes."""
    sizes = source.sizes(paths)
    places = np.stack([(random.random(len(column)) * column).astype(np.int32) for column in sizes])
    table, numbers = source.fetch(paths, places)
    return table, numbers, sizes


def _draw_round(
    source: WalkSource, count: int, random: np.random.Generator, weighting: Weighting, rules: Rules, advance: Advance
) -> Sample:
    """Draw on `count` simple paths, and keep the sequences that count. The total is `count` times too large."""
    paths, chances, simple_share = _draw_paths(source, count, random, advance)
    if not simple_share:
        return _empty_sample(source.length)
    table, sequences, sizes = pick(source, paths, random)
    sequence_counts = sizes.prod(axis=0, dtype=np.float64) if weighting == "sequences" else 1
    weights = sequence_counts / chances
    _, order = sort_with_order(sequences[0])
    if sequences.min() < 0 or not sizes.all():
        still_there = (sequences.min(axis=0) >= 0) & (sizes.min(axis=0) > 0)
        order = order[still_there[order]]
    if table.bound_by(rules):
        order = order[table.allowed(rules, sequences[:, order])]
    owners = np.zeros(len(table) + 1, np.int32)  # the last is for what was deleted
    owners[sequences] = paths
    # Weights that are equal but for rounding would break ties at random.
    weights = np.full(len(order), weights[0]) if all_equal(weights) else weights[order]
    total = float((weights * simple_share).sum())
    return Sample(table, sequences.take(order, axis=1), weights, total, owners[:-1], source.identities())


def _empty_sample(length: int) -> Sample:
    no_numbers = np.zeros(0, np.int32)
    no_names = pa.array([], TEXT)
    table = Transactions(no_names, np.zeros(1, np.int64), no_numbers)
    return Sample(table, np.zeros((length + 1, 0), np.int32), np.zeros(0), 0.0, no_numbers, no_names)


def _joined(rounds: list[Sample], most: int, random: np.random.Generator) -> Sample:
    """Put samples together, and drop any surplus at random. A graph in memory gave them all the same table."""
    tables = list(dict.fromkeys(each.transactions for each in rounds))
    firsts = np.cumsum([0, *map(len, tables)], dtype=np.int32)
    sequences = np.hstack([each.sequences + firsts[tables.index(each.transactions)] for each in rounds])
    kept = random.permutation(sequences.shape[1])[:most]
    _, order = sort_with_order(sequences[0, kept])
    kept = kept[order]
    owners = [each.owners for each in rounds]
    return Sample(
        codec.concatenate(tables),
        sequences.take(kept, axis=1),
        np.concatenate([each.weights for each in rounds])[kept],
        sum(each.total for each in rounds),
        np.max(owners, axis=0) if len(tables) == 1 else np.concatenate(owners),
        rounds[-1].identities,
    )


def _draw_paths(
    source: WalkSource, samples: int, random: np.random.Generator, advance: Advance
) -> tuple[Ids, Floats, float]:
    """Return [position, walk] → vertex, each walk's chance, and the share of all attempts that were simple paths."""
    nothing = np.zeros((source.length + 1, 0), np.int32), np.zeros(0), 0.0
    if not source.page_totals.any() or source.read.vertices <= source.length:
        return nothing
    allowed = _ATTEMPTS_PER_SAMPLE * samples + _SPARE_ATTEMPTS
    paths = np.empty((source.length + 1, samples), np.int32)
    chances = np.empty(samples)
    kept = 0
    attempts = 0
    while kept < samples:
        missing = samples - kept
        kept_at_best = kept + 3 * math.sqrt(kept) + 3  # had there been no bad luck
        if kept_at_best * allowed < samples * attempts or attempts > allowed:
            raise TooLargeError(*_too_rare(source.length, kept, attempts))
        count = min(_ROUND, _tries_for(missing, attempts, kept))
        found, found_chances = attempt(source, count, random, lambda _: advance(0))
        if not attempts and not found.size and provably_no_path(source, advance):
            return nothing
        # Walks come ordered by page, so the surplus must be dropped at random.
        wanted = np.ones(len(found_chances), bool)
        wanted[random.choice(len(wanted), max(0, len(wanted) - missing), replace=False)] = False
        stretch = slice(kept, kept + len(wanted))
        paths[:, stretch] = found.compress(wanted, axis=1)
        chances[stretch] = found_chances[wanted]
        advance(min(missing, len(wanted)))
        kept += len(wanted)
        attempts += count
    return paths, chances, kept / attempts


def _tries_for(missing: int, tried: int, kept: int) -> int:
    """Ask for a few too many, because another round costs a database another query for each hop."""
    return math.ceil(1.02 * (missing + 30) * (tried + 1) / (kept + 1))


def attempt(source: WalkSource, count: int, random: np.random.Generator, advance: Advance) -> tuple[Ids, Floats]:
    """Start `count` walks, and return those that neither revisit a vertex nor meet a dead end.

    With each comes its chance, over the product of its edges' weights.
    """
    shares = source.page_totals / source.page_totals.sum()
    counts = random.multinomial(count, shares)
    here = np.repeat(np.arange(len(shares), dtype=np.int32), counts)  # a page, until the first step
    chances = np.repeat(shares, counts)
    path: list[Ids] = []
    for hops in range(source.length, -1, -1):
        here, moves = step(source.steps if path else source.starts, here, hops, random, advance)
        chances *= moves
        alive = chances > 0
        for earlier in path:
            alive &= earlier != here
        path.append(here)
        if not alive.all():
            path = [column[alive] for column in path]
            chances = chances[alive]
            here = path[-1]
    return np.stack(path), chances


def _too_rare(length: int, kept: int, attempts: int) -> Words:
    words: Words = [f"Simple paths of {length} hops are too rare to sample:"]
    words += [f" {kept:,} of {attempts:,} walks visited no vertex twice. Try a smaller ", Option("length")]
    if kept >= 10:
        words += [", or ", Option("samples", kept * _SPARE_ATTEMPTS // (2 * attempts))]
    return [*words, "."]
