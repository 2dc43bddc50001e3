"""How heavy a walk can be, under a guide that gives uneven weights. A sample cannot tell that by itself."""

import math
from functools import partial

import numpy as np

from tspmg_neo4j.answers import Weighting
from tspmg_neo4j.runtime.arrays import Floats, Ids
from tspmg_neo4j.runtime.clock import Clock
from tspmg_neo4j.sampling.sample import Sample
from tspmg_neo4j.sampling.source import WalkSource
from tspmg_neo4j.sampling.walk_sums import Moves, WalkSum

_POWERS = np.array([[3.0], [8.0], [32.0]])  # a low one suits a long tail, and a high one a weight that is often met


def log_heaviest_weight(source: WalkSource, weighting: Weighting, clock: Clock) -> float:
    """Return the logarithm of the largest weight that any walk would be given."""

    def of_moves(moves: Moves) -> Floats:
        return moves.log_weights - moves.log_chances

    weight = WalkSum(partial(_log_sizes, source, weighting), of_moves, largest=True)
    with clock.stage("sample size") as advance:
        return float(weight.over(source, advance)[0])


def heavy_share(source: WalkSource, sample: Sample, weighting: Weighting, clock: Clock) -> float:
    """Return the share of a sample's weight that one heavy walk could have brought, whether or not it was drawn.

    In n attempts, the heaviest weight is on average at most W = (n · E[wᵏ])^(1/k), for any k. The walks that are
    heavier than W, which the sample will mostly lack, together hold no more than W of its expected weight.
    """
    if source.guide == weighting or not len(sample.weights):
        return 0.0

    def of_vertices(position: int, vertices: Ids) -> Floats:
        return _POWERS * _log_sizes(source, weighting, position, vertices)

    def of_moves(moves: Moves) -> Floats:
        return moves.log_chances + _POWERS * (moves.log_weights - moves.log_chances)

    with clock.stage("heavy walks") as advance:
        log_moments = WalkSum(of_vertices, of_moves).over(source, advance)
    log_drawn = math.log(sample.weights.sum())
    log_attempts = log_drawn - math.log(sample.total)
    log_heavy = ((log_attempts + log_moments) / _POWERS.ravel()).min()
    return math.exp(min(0.0, log_heavy - log_drawn))


def _log_sizes(source: WalkSource, weighting: Weighting, position: int, vertices: Ids) -> Floats:
    """Return, as one lane, the logarithm of what each vertex adds to the weight of a walk."""
    if weighting == "paths":
        return np.zeros((1, len(vertices)))
    return np.log(np.maximum(source.sizes(vertices[None], position), 1))
