"""A weighted sample of transaction sequences."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.runtime.arrays import Floats, Ids


@dataclass(frozen=True, eq=False)
class Sample:
    """The kept walks. It has no sequences exactly when the graph provably has no path of the length."""

    transactions: Transactions  # holds at least those that were drawn
    sequences: Ids  # [position, walk] → transaction, C-contiguous
    weights: Floats  # walk → the weight of its sequence over the chance of drawing it
    total: float  # the mean weight over all attempts, a dropped walk counting 0
    owners: Ids  # transaction → its vertex, if it was drawn
    identities: pa.Array  # vertex → as in `GraphData`
    heavy_share: float = 0.0  # of the weight, that one walk could have brought. See `heavy_walks`

    @property
    def effective_size(self) -> float:
        """(Σw)² / Σw², the size of an unweighted sample that is as precise."""
        if not len(self.weights):
            return 0.0
        weights = self.weights / self.weights.max()
        return float(weights.sum() ** 2 / np.square(weights).sum())
