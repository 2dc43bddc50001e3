"""Whether a change in a pattern's frequency beats chance.

Each transaction at a position has a time, as a number: its period in a trend, and the graph that it is in for a
comparison. It has a weight, that of all sequences that have it there, and its part of the pattern's support. With f the
pattern's frequency over all times, the change is a multiple of Σ time · (support − f · weight).

A change must pass two tests, and the weaker one counts. It must be unlikely had the times been dealt out at random
among the transactions. And it must be large beside the norm of the vertices' parts in it: if n vertices carry it, the
ratio is at most √n.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tspmg_neo4j.answers import Pattern
from tspmg_neo4j.chance.bins import Base, Rows, binned
from tspmg_neo4j.chance.tails import deviates
from tspmg_neo4j.rows.breakdowns import Breakdown, Breakdowns
from tspmg_neo4j.rows.builder import RowBuilder
from tspmg_neo4j.runtime.arrays import Array, Floats
from tspmg_neo4j.runtime.tolerances import EQUAL
from tspmg_neo4j.search.overlap import common_numbers


class Dated(NamedTuple):
    """The transactions at one position of one graph."""

    builder: RowBuilder
    times: Floats  # by place, as in `Counter.times`. Over all graphs, Σ time · weight is 0
    scale: float = 1  # turns the counter's weights into ones that compare with those of another graph


class ChangeTest:
    """Tests the changes of patterns in one graph, or between two."""

    def __init__(self, builders: Sequence[RowBuilder], dated: Mapping[int, Sequence[Dated]]) -> None:
        """`dated` has the positions that are a source of chance, each with an entry for each of `builders`."""
        self._builders = builders
        # Vertices of one name are one vertex.
        everyone, vertex_numbers = common_numbers([builder.evidence.identities for builder in builders])
        self._positions = [
            _DealtUnits(number, graphs, len(everyone), vertex_numbers) for number, graphs in dated.items()
        ]
        self.work_each = len(dated) * sum(builder.counter.tracing_work for builder in builders)

    def z(self, patterns: Sequence[Pattern], needed: Floats) -> Floats:
        """Return the normal deviate of each change, which is negative for a fall.

        For a change that falls short of the size `needed`, any figure below that may be returned.
        """
        breakdowns = [Breakdowns.of(builder, patterns) for builder in self._builders]
        counter = self._builders[-1].counter
        counter.clock.charge(len(patterns) * (self.work_each - counter.tracing_work))
        return np.array(counter.trace(lambda at: self._z(breakdowns, patterns[at], needed[at]), range(len(patterns))))

    def _z(self, graphs: Sequence[Breakdowns], pattern: Pattern, needed: float) -> float:
        breakdowns = {
            position: position.joined([graph.at(pattern, position.number) for graph in graphs])
            for position in self._positions
        }
        parts = [position.parts(breakdown) for position, breakdown in breakdowns.items()]
        change = float(parts[0].sum())  # which is the same at every position
        spread = math.sqrt(np.square(sum(parts)).sum())
        z = abs(change) / spread if spread else 0.0
        for position, breakdown in breakdowns.items():
            if z > 0 and z >= needed:
                z = min(z, position.dealt(breakdown, change))
        return math.copysign(z, change)


class _DealtUnits:
    """The units among which times are dealt at one position. The copies of a shared transaction are one unit."""

    def __init__(self, position: int, graphs: Sequence[Dated], vertex_count: int, vertex_numbers: list[Array]) -> None:
        self.number = position
        self._graphs = graphs
        self._vertex_count = vertex_count
        counters = [graph.builder.counter for graph in graphs]
        self._starts = np.cumsum([0, *(len(graph.times) for graph in graphs)])[:-1]
        self._times = np.concatenate([graph.times for graph in graphs])
        self._vertices = np.concatenate(
            [numbers[counter.vertices(position)] for numbers, counter in zip(vertex_numbers, counters, strict=True)]
        )
        everything = self.joined([Breakdown.of_all(counter, position) for counter in counters])
        self._total = everything.weights.sum()
        self._all_moments = self._moments(everything)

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

    def parts(self, breakdown: Breakdown) -> Floats:
        """Return each vertex's part in the change of a pattern."""
        frequency = breakdown.weights.sum() / self._total
        return self._moments(breakdown) - frequency * self._all_moments

    def dealt(self, breakdown: Breakdown, change: float) -> float:
        """Return the normal deviate of a change so far to its side, had the times been dealt out at random."""
        units, supports = breakdown.summed(self._units)
        on_paths = units >= 0
        row = Rows(np.array([0, on_paths.sum()]), units[on_paths].astype(np.int32), supports[on_paths])
        pair = np.array([[0, 0 if change > 0 else 1]], np.int32)
        sizes = self._weights.group_counts
        found = deviates(binned(row, self._weights), self._time_bins, sizes, pair, np.array([abs(change)]), np.zeros(1))
        return float(found[0])

    def joined(self, breakdowns: Sequence[Breakdown]) -> Breakdown:
        """Number the places of all graphs one after another."""
        places = [start + breakdown.places for start, breakdown in zip(self._starts, breakdowns, strict=True)]
        weights = [graph.scale * breakdown.weights for graph, breakdown in zip(self._graphs, breakdowns, strict=True)]
        return Breakdown(np.concatenate(places), np.concatenate(weights))

    def _moments(self, breakdown: Breakdown) -> Floats:
        """Return Σ time · weight for each vertex."""
        moments = self._times[breakdown.places] * breakdown.weights
        return np.bincount(self._vertices[breakdown.places], moments, self._vertex_count).astype(np.float64)
