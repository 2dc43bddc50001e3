"""Whether a change in a pattern's frequency beats chance.

Each transaction at a position has a time, as a number: its period in a trend, and the graph that it is in for a
comparison. It has a weight, that of all sequences that have it there, and its part of the pattern's support. With f the
pattern's frequency over all times, the change is a multiple of Σ time · (support − f · weight).

A change must pass two tests, and the weaker one counts. It must be unlikely had the times been dealt out at random
among the transactions. And it must be large beside the norm of the vertices' parts in it: if n vertices carry it, the
ratio is at most √n.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tspmg_neo4j.answers import Pattern
from tspmg_neo4j.chance.bins import Base, Rows, binned
from tspmg_neo4j.chance.tails import deviates
from tspmg_neo4j.graph.columns import Coded, united
from tspmg_neo4j.rows.builder import RowBuilder
from tspmg_neo4j.rows.footprints import Footprint, Footprints
from tspmg_neo4j.runtime.arrays import Array, Floats
from tspmg_neo4j.runtime.tolerances import EQUAL


class Dated(NamedTuple):
    """The transactions at one position of one graph."""

    builder: RowBuilder
    times: Floats  # by place, as in `Counter.times`. Over all graphs, Σ time · weight is 0
    scale: float = 1  # turns the counter's weights into ones that compare with those of another graph


class ChangeTest:
    """Tests the changes of patterns in one graph, or between two."""

    def __init__(self, builders: Sequence[RowBuilder], dated: dict[int, Sequence[Dated]]) -> None:
        """`dated` has the positions that are a source of chance, each with an entry for each of `builders`."""
        self._builders = builders
        vertex_count, vertex_numbers = _common_vertices(builders)
        self._positions = {
            position: _Position(position, graphs, vertex_count, vertex_numbers) for position, graphs in dated.items()
        }
        self.work_each = len(dated) * sum(builder.counter.tracing_work for builder in builders)

    def z(self, patterns: Sequence[Pattern]) -> Floats:
        """Return the normal deviate of each change, which is negative for a fall."""
        if not patterns:
            return np.zeros(0)
        footprints = [Footprints(builder, patterns) for builder in self._builders]
        counter = self._builders[-1].counter
        counter.clock.charge(len(patterns) * (self.work_each - counter.tracing_work))
        return np.array(counter.trace(partial(self._z, footprints), patterns))

    def _z(self, footprints: Sequence[Footprints], pattern: Pattern) -> float:
        tests = []
        for position, units in self._positions.items():
            tests.append(units.test([graph.at(pattern, position) for graph in footprints]))
        dealt = min((test.z for test in tests), key=abs)
        if not dealt:
            return 0.0
        change = tests[0].parts.sum()  # which is the same at every position
        spread = np.sqrt(np.square(sum(test.parts for test in tests)).sum())
        if abs(change) < abs(dealt) * spread:
            return float(change / spread)
        return dealt


class _Tested(NamedTuple):
    z: float  # against dealing out the times
    parts: Floats  # vertex → its part in the change


class _Position:
    """The units among which times are dealt at one position. The copies of a shared transaction are one unit."""

    def __init__(self, position: int, graphs: Sequence[Dated], vertex_count: int, vertex_numbers: list[Array]) -> None:
        self._graphs = graphs
        self._vertex_count = vertex_count
        counters = [graph.builder.counter for graph in graphs]
        self._starts = np.cumsum([0, *(len(graph.times) for graph in graphs)])[:-1]
        self._times = np.concatenate([graph.times for graph in graphs])
        self._vertices = np.concatenate(
            [numbers[counter.vertices(position)] for numbers, counter in zip(vertex_numbers, counters, strict=True)]
        )
        everything = self._joined([Footprint.of_all(counter, position) for counter in counters])
        self._total = everything.weights.sum()
        self._weight_parts = self._parts(everything)

        distinct_times, time_numbers = np.unique(self._times, return_inverse=True)
        copies = np.concatenate([counter.copies(position) for counter in counters]).astype(np.int64)
        distinct, units = np.unique(copies * len(distinct_times) + time_numbers, return_inverse=True)
        weights = np.bincount(units, everything.weights)
        on_paths = weights > EQUAL * np.bincount(units, abs(everything.weights))
        self._units = np.where(on_paths, np.cumsum(on_paths) - 1, -1)[units]  # place → its unit, or -1

        unit_times = distinct_times[distinct[on_paths] % len(distinct_times)]
        count = len(unit_times)
        one_group = np.zeros(count, np.int32)
        self._weights = Base.of(one_group, weights[on_paths])
        every_unit = np.arange(count, dtype=np.int32)
        forward_and_back = Rows(np.arange(3) * count, np.tile(every_unit, 2), np.r_[unit_times, -unit_times])
        self._time_bins = binned(forward_and_back, Base.of(one_group, np.ones(count)))

    def test(self, footprints: Sequence[Footprint]) -> _Tested:
        """Test the pattern that has these footprints, one in each graph."""
        footprint = self._joined(footprints)
        frequency = footprint.weights.sum() / self._total
        parts = self._parts(footprint) - frequency * self._weight_parts
        change = parts.sum()
        if abs(change) <= EQUAL * abs(self._times[footprint.places] * footprint.weights).sum():
            return _Tested(0.0, parts)
        units, supports = footprint.summed(self._units)
        row = Rows(
            np.array([0, np.count_nonzero(units >= 0)]), units[units >= 0].astype(np.int32), supports[units >= 0]
        )
        pair = np.array([[0, 0 if change > 0 else 1]], np.int32)
        sizes = self._weights.group_counts
        (z,) = deviates(binned(row, self._weights), self._time_bins, sizes, pair, np.array([abs(change)]), np.zeros(1))
        return _Tested(float(np.copysign(z, change)), parts)

    def _joined(self, footprints: Sequence[Footprint]) -> Footprint:
        """Number the places of all graphs one after another."""
        places = [start + footprint.places for start, footprint in zip(self._starts, footprints, strict=True)]
        weights = [graph.scale * footprint.weights for graph, footprint in zip(self._graphs, footprints, strict=True)]
        return Footprint(np.concatenate(places), np.concatenate(weights))

    def _parts(self, footprint: Footprint) -> Floats:
        """Return Σ time · weight for each vertex."""
        moments = self._times[footprint.places] * footprint.weights
        return np.bincount(self._vertices[footprint.places], moments, self._vertex_count).astype(np.float64)


def _common_vertices(builders: Sequence[RowBuilder]) -> tuple[int, list[Array]]:
    """Number the vertices of all graphs, so that those of one name are one. Return their count, and each graph's."""
    identities = [builder.evidence.identities for builder in builders]
    if all(names is identities[0] for names in identities):
        return len(identities[0]), [np.arange(len(names)) for names in identities]
    everyone, numbers = united([Coded(names, np.arange(len(names), dtype=np.int32)) for names in identities])
    return len(everyone), list(numbers)
