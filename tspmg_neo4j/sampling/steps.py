"""One step of many walks at once."""

from collections.abc import Callable, Iterator

import numpy as np

from tspmg_neo4j.monitor import Advance
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, sort_with_order
from tspmg_neo4j.sampling.source import Choices

Lookup = Callable[[Ids, int], Iterator[Choices]]  # `WalkSource.starts` or `WalkSource.steps`


def list_sums(choices: Choices) -> Floats:
    """Sum the odds of each list by itself, so that a hub's cannot swallow those of the next list."""
    sums = np.add.reduceat(np.append(choices.odds, 0), choices.offsets[:-1])
    return np.where(np.diff(choices.offsets) > 0, sums, 0)


def step(lookup: Lookup, here: Ids, hops: int, random: np.random.Generator, advance: Advance) -> tuple[Ids, Floats]:
    """Move each walk on from `here`, in proportion to the entries for `hops` hops and to the edges' weights.

    Returns the vertices reached, and the chance of each move over the weight of its edge, which is 0 at a dead end.
    """
    here, order = sort_with_order(here)
    firsts = np.flatnonzero(np.diff(here, prepend=np.int32(-1)))
    bounds = np.append(firsts, len(here))  # list → its stretch of walks
    there = np.zeros(len(here), np.int32)
    chances = np.zeros(len(here))
    done = 0
    for choices in lookup(here[firsts], hops):
        stretch = bounds[done : done + len(choices.offsets)]
        done += len(stretch) - 1
        walks = order[stretch[0] : stretch[-1]]
        advance(len(walks))
        counts = np.diff(stretch)
        sums = list_sums(choices)
        if not sums.all():
            walks = walks[np.repeat(sums > 0, counts)]
            counts = np.where(sums > 0, counts, 0)
        # Every list is scaled to sum to 1, so the running sums are as precise beside a hub as anywhere.
        shares = choices.odds / np.repeat(np.where(sums > 0, sums, 1), np.diff(choices.offsets))
        places = _draw_places(choices.offsets, shares, counts, random)
        there[walks] = choices.vertices(places)
        chances[walks] = shares[places] if choices.weights is None else shares[places] / choices.weights[places]
    return there, chances


def _draw_places(offsets: Array, shares: Floats, counts: Array, random: np.random.Generator) -> Array:
    """Draw `counts` entries from each list, by their shares."""
    running = np.append(0, np.cumsum(shares))
    points = np.repeat(running[offsets[:-1]], counts) + random.random(counts.sum())
    places = np.searchsorted(running, points, "right")
    return np.minimum(places, np.repeat(offsets[1:], counts)) - 1
