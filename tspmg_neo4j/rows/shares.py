"""The vertices through which most of a pattern's support passes."""

import numpy as np
import pyarrow as pa

from tspmg_neo4j.runtime.arrays import Array, Floats
from tspmg_neo4j.runtime.tolerances import rounded


def shares_of(weights: Floats) -> Floats:
    """Turn `Carriers.weights` into each vertex's share of the support."""
    return rounded(weights.sum(axis=0) / (weights[0].sum() or 1))


def top_vertices(shares: Floats, identities: pa.Array, count: int) -> Array:
    """Return the vertices with the largest shares. Among equals the first by name comes first."""
    least = np.partition(shares, -count)[-count] if 0 < count < len(shares) else 0
    best = np.flatnonzero((shares >= least) & (shares > 0))
    return best[np.lexsort((identities.take(best).to_numpy(zero_copy_only=False), -shares[best]))[:count]]
