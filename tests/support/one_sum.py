"""The product's tail for a single sum over dense arrays."""

import numpy as np

from tspmg_neo4j.chance.bins import Base, Rows, binned
from tspmg_neo4j.chance.tails import deviates, surprise_of
from tspmg_neo4j.runtime.tolerances import EQUAL


def surprise(scores, values, groups):
    """Return −ln p for one sum. All three have an entry for each unit."""
    if not len(groups):
        return 0.0
    groups = np.unique(groups, return_inverse=True)[1].astype(np.int32)
    base = Base.of(groups, np.ones(len(groups)))
    centred = [each - (np.bincount(groups, each) / base.group_counts)[groups] for each in (scores, values)]
    seen = (centred[0] * centred[1]).sum()
    if seen <= EQUAL * abs(scores * centred[1]).sum():
        return 0.0
    units = np.arange(len(groups), dtype=np.int32)
    score_bins, value_bins = (binned(Rows(np.array([0, len(units)]), units, each), base) for each in centred)
    z = deviates(score_bins, value_bins, base.group_counts, np.zeros((1, 2), np.int32), np.array([seen]), np.zeros(1))
    return float(surprise_of(z)[0])
