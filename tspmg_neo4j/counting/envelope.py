"""Bounds on each column, from letting every other position count its best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tspmg_neo4j.arrays import Floats
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.layers import Layer
from tspmg_neo4j.counting.pools import Pool, pooled_sweep


@dataclass(frozen=True, eq=False)
class Envelope:
    """Bounds that hold for every pattern whose itemsets each contain a column of their position's layer."""

    weights: Floats  # [position, holder] → what one count there can add to a support
    ahead: list[Floats]  # as in `Stage`
    bounds: list[Floats]  # position → column → the most support that a pattern with it can have

    @classmethod
    def of(cls, counter: Counter, layers: Sequence[Layer], *, tight: bool = False) -> "Envelope":
        """A position's best is each vertex's own best column. If `tight`, neighbours must agree on one pool of them."""
        weights, ahead = _weigh(counter, layers, tight)
        bounds: dict[int, Floats] = {}
        for layer, positions in sharing(layers):
            sums = layer.column_sums([weights[position] for position in positions], counter.crew)
            bounds.update(zip(positions, sums, strict=True))
        return cls(weights, ahead, [bounds[position] * counter.routes.slack for position in range(len(layers))])


def sharing(layers: Sequence[Layer]) -> Iterator[tuple[Layer, list[int]]]:
    """Yield each distinct layer with the positions that use it, so that one pass over it serves them all."""
    for layer in dict.fromkeys(layers):
        yield layer, [position for position, other in enumerate(layers) if other is layer]


def _weigh(counter: Counter, layers: Sequence[Layer], tight: bool) -> tuple[Floats, list[Floats]]:
    routes, crew = counter.routes, counter.crew
    if counter.over_sequences:
        return counter.standing, list(routes.factors)
    if tight and routes.edges:
        pools = {layer: Pool.of(layer, crew) for layer, _ in sharing(layers)}
        pooled = [pools[layer] for layer in layers]
        before = pooled_sweep(routes.edges.inward, pooled[:-1], routes.factors[0], crew)
        after = pooled_sweep(routes.edges.outward, pooled[:0:-1], routes.factors[0], crew)[::-1]
    else:
        before, after = counter.walks([layer.tops for layer in layers])
    ahead = [flow * factor for flow, factor in zip(after, routes.factors, strict=True)]
    return counter.by_holder([flow * rest for flow, rest in zip(before, ahead, strict=True)]), ahead
