"""Passes over the whole of a source."""

from collections.abc import Iterator

import numpy as np

from tspmg_neo4j.monitor import Advance
from tspmg_neo4j.runtime.arrays import Array, Ids, entry_places, offsets_of
from tspmg_neo4j.sampling.source import Choices, WalkSource

_MOST_LISTED = 20_000_000  # vertices of all listed prefixes together


def live_vertices(source: WalkSource, hops: int) -> Iterator[Ids]:
    """Yield, a page at a time, the vertices at which a walk of `hops` hops starts."""
    for choices in source.starts(np.arange(len(source.page_totals), dtype=np.int32), hops):
        yield choices.vertices(np.flatnonzero(choices.entries))


def live_steps(choices: Choices) -> tuple[Array, Array]:
    """Return the lists and places of the candidates at which a walk can go on."""
    places = np.flatnonzero(choices.entries)
    return np.searchsorted(choices.offsets, places, "right") - 1, places


def provably_no_path(source: WalkSource, advance: Advance) -> bool:
    """Return whether listing the simple prefixes of all walks, as far as that is affordable, leaves none."""
    prefixes = np.concatenate([*live_vertices(source, source.length)])[None]
    listed = 0
    for hops in reversed(range(source.length)):
        longer = [np.zeros((len(prefixes) + 1, 0), np.int32)]
        ends, end_of = np.unique(prefixes[-1], return_inverse=True)
        by_end = np.argsort(end_of)
        end_counts = np.bincount(end_of)
        end_starts = offsets_of(end_counts)
        first = 0
        for choices in source.steps(ends, hops):
            advance(0)
            lists, places = live_steps(choices)
            starts = end_starts[first + lists]
            counts = end_counts[first + lists]
            first += len(choices.offsets) - 1
            listed += int(counts.sum()) * (len(prefixes) + 1)
            if listed > _MOST_LISTED:
                return False
            extended = prefixes[:, by_end[entry_places(counts, starts)]]
            onward = np.repeat(choices.vertices(places), counts)
            simple = (extended != onward).all(axis=0)
            longer.append(np.vstack([extended, onward])[:, simple])
        prefixes = np.hstack(longer)
    return not prefixes.size
