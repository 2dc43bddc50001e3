"""One step of many walks at once."""

from collections.abc import Callable, Iterator

import numpy as np

from tspmg_neo4j.monitor import Advance
from tspmg_neo4j.runtime.arrays import Floats, Ids, sort_with_order
from tspmg_neo4j.sampling.source import Choices

Lookup = Callable[[Ids, int], Iterator[Choices]]  # `WalkSource.starts` or `WalkSource.steps`


def list_sums(choices: Choices) -> Floats:
    """Sum each list by itself, so that a hub's entries cannot swallow those of the next list."""
    sums = np.add.reduceat(np.append(choices.entries, 0), choices.offsets[:-1])
    return np.where(np.diff(choices.offsets) > 0, sums, 0)


def step(lookup: Lookup, here: Ids, hops: int, random: np.random.Generator, advance: Advance) -> tuple[Ids, Floats]:
    """Move each walk on from `here` in proportion to the entries for `hops` hops.

    Returns the vertices reached and the chance of each move, which is 0 at a dead end.
    """
    here, order = sort_with_order(here)
    bounds = np.append(np.flatnonzero(np.diff(here, prepend=np.int32(-1))), len(here))  # list → its stretch of walks
    there, chances = np.zeros(len(here), np.int32), np.zeros(len(here))
    done = 0
    for choices in lookup(here[bounds[:-1]], hops):
        stretch = bounds[done : done + len(choices.offsets)]
        done += len(stretch) - 1
        walks, counts, sums = order[stretch[0] : stretch[-1]], np.diff(stretch), list_sums(choices)
        advance(len(walks))
        if not sums.all():
            walks, counts = walks[np.repeat(sums > 0, counts)], counts * (sums > 0)
        # Every list is scaled to sum to 1, so the running sums are as precise beside a hub as anywhere.
        shares = choices.entries / np.repeat(np.where(sums > 0, sums, 1), np.diff(choices.offsets))
        running = np.append(0, np.cumsum(shares))
        points = np.repeat(running[choices.offsets[:-1]], counts) + random.random(len(walks))
        places = np.searchsorted(running, points, "right")
        places = np.minimum(places, np.repeat(choices.offsets[1:], counts)) - 1
        there[walks], chances[walks] = choices.vertices(places), shares[places]
    return there, chances
