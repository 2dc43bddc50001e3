"""Peers: vertices, or transactions, that are alike in all that could make items go together for a dull reason.

Papers of one era cite each other, and busy users know each other and hold more items. So chance deals items only among
units that have about as many items in a transaction, about as many transactions, and the same era.
"""

from typing import NamedTuple

import numpy as np

from tspmg_neo4j.graph.transactions import NO_TIME
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Offsets
from tspmg_neo4j.runtime.tolerances import SLACK

ERAS = 8
LEAST_PEERS = 30  # smaller groups swallow real effects
_FEW_ITEMS = 3  # transactions of up to so many are alike, or a single item would decide the group
_MOST_SPREAD = 1 / 16  # of the variance of all times. A unit whose own times vary more has no era
_UNDATED = 0  # the bands of time: these two, and then the eras
_LONG_LIVED = 1
_FIRST_ERA = 2
_MICROSECONDS_A_DAY = 86_400e6


class PeerGroups(NamedTuple):
    groups: Ids  # unit → its group. They are numbered from 0 with no gaps
    lack_eras: bool  # whether some unit's times spread too widely to give it an era


def peer_groups(
    units: Array, items: Array, times: Offsets | None, apart: Array | None = None, *, by_count: bool = True
) -> PeerGroups:
    """Group units, which are numbered from 0 and each have a transaction.

    Args:
        units, items, times: For each transaction, its unit, its number of items and its time.
        apart: For each unit, a small number in which its peers must agree, however few they then are.
        by_count: Whether peers have about as many transactions.
    """
    transactions = np.bincount(units)
    mean_items = np.bincount(units, items) / transactions
    widths = np.floor(2 * np.log2(np.maximum(mean_items, _FEW_ITEMS) + 0.25))
    widths[mean_items == 0] = 0
    groups = np.zeros(len(transactions), np.int32) if apart is None else apart
    groups = _split(groups, widths.astype(np.int32))
    if by_count:
        groups = _split(groups, np.log2(transactions + 0.5).astype(np.int32))
    if times is None:
        return PeerGroups(groups, lack_eras=False)
    eras = _eras(units, times, len(transactions))
    return PeerGroups(_split(groups, eras), lack_eras=bool((eras == _LONG_LIVED).any()))


def _eras(units: Array, times: Offsets, count: int) -> Array:
    """Return for each unit the eighth of the units in which its mean time lies, or why it has none."""
    eras = np.full(count, _UNDATED)
    known = times != NO_TIME
    if not known.any():
        return eras
    units = units[known]
    days: Floats = (times[known] - times[known].min()) / _MICROSECONDS_A_DAY
    dated = np.bincount(units, minlength=count)
    means = np.bincount(units, days, count) / np.maximum(dated, 1)
    variances = np.bincount(units, (days - means[units]) ** 2, count) / np.maximum(dated, 1)
    means = means.round(6)[dated > 0]  # so that equal times stay equal, in whatever order they were summed
    eras[dated > 0] = _FIRST_ERA + np.searchsorted(np.quantile(means, np.arange(1, ERAS) / ERAS), means)
    eras[variances > _MOST_SPREAD * days.var() + SLACK] = _LONG_LIVED
    return eras


def _split(groups: Array, bands: Array) -> Ids:
    """Split each group by its bands, joining neighbouring bands until each part has `LEAST_PEERS` units."""
    shape = (int(groups.max(initial=0)) + 1, int(bands.max(initial=0)) + 1)
    cells = groups.astype(np.int64) * shape[1] + bands
    sizes = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    parts = np.zeros(shape, np.int32)
    part = 0
    for group in np.flatnonzero(sizes.any(axis=1)):
        filled = 0
        left = sizes[group].sum()
        for band in np.flatnonzero(sizes[group]):
            if min(filled, left) >= LEAST_PEERS:
                part += 1
                filled = 0
            parts[group, band] = part
            filled += sizes[group, band]
            left -= sizes[group, band]
        part += 1
    return parts.ravel()[cells]
