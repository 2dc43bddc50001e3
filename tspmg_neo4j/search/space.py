"""The seeds of a search: at each position, the template's items and one more, as far as they can reach the floor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tspmg_neo4j.counting.counter import Counter, UpperBounds, sharing
from tspmg_neo4j.counting.index import Itemset
from tspmg_neo4j.counting.matrices import CountMatrix
from tspmg_neo4j.runtime.arrays import Array, Ids, Mask, entry_places
from tspmg_neo4j.search.catalogue import Catalogue
from tspmg_neo4j.search.constraints import Constraints, Template, joined

_WORTH_A_ROUND = 0.7  # narrowing goes on while a round leaves at most this share of the columns
_WORTH_A_COPY = 0.85  # a matrix is copied if that leaves at most this share of its entries
_FEW_COLUMNS = 128  # at each position, which one task scores in less time than a round takes


class Seeds(NamedTuple):
    """The itemsets with which the search starts at one position."""

    columns: Array  # in the position's matrix
    numbers: Ids  # in the catalogue


@dataclass(frozen=True, eq=False)
class Space:
    """The columns that are still live at each position, and bounds on all that can be made from them."""

    template: Template
    matrices: list[CountMatrix]
    live: list[Mask]
    upper: UpperBounds

    @classmethod
    def whole(cls, counter: Counter, constraints: Constraints, template: Template) -> "Space":
        matrices = [counter.items(position, required) for position, required in enumerate(template)]
        live = [constraints.first_items(template, position) for position in range(len(template))]
        return cls(template, matrices, live, counter.upper_bounds(matrices))

    @property
    def empty(self) -> bool:
        return not all(live.any() for live in self.live)

    def seeds(self, counter: Counter, catalogue: Catalogue, position: int, *, closed: bool) -> Seeds:
        """Return the live columns of a position as itemsets. If `closed`, those with one closure are one seed."""
        columns = np.flatnonzero(self.live[position])
        items = self.matrices[position].labels[columns]
        itemsets = [joined(self.template[position], [item]) for item in items.tolist()]
        if closed:
            itemsets = self.closures(counter, itemsets, position)
        numbers = catalogue.add(itemsets)
        firsts = np.sort(np.unique(numbers, return_index=True)[1])
        return Seeds(columns[firsts], numbers[firsts])

    def closures(self, counter: Counter, itemsets: Sequence[Itemset], position: int) -> list[Itemset]:
        """Add to each itemset the live items that come with it wherever it can stand at the position."""
        items = self.matrices[position].labels[self.live[position]]
        items = np.union1d(items, np.array(self.template[position], np.int32))
        can_stand = {position: (self.upper.weights[position] > 0).astype(np.float64)}
        closed: list[Itemset] = []
        built: dict[bytes, Itemset] = {}  # many itemsets may share one long closure
        for (table,) in counter.companions(itemsets, items, can_stand):
            for counts in table:
                itemset = itemsets[len(closed)]
                if not counts.any():
                    closed.append(itemset)
                    continue
                always = counts == counts.max()
                key = np.packbits(always).tobytes()
                if key not in built:
                    built[key] = joined(itemset, items[always].tolist())
                closed.append(built[key])
        return closed

    def guess_floor(self, counter: Counter, k: int, or_fewer: bool) -> float:
        """Return about the support that the k-th best pattern of seeds would have, if positions were independent.

        If there are fewer, return that of the last if `or_fewer`, and else 0.
        """
        best = np.array([float(counter.total)])
        for matrix, live, bounds, standing in zip(
            self.matrices, self.live, self.upper.columns, counter.standing, strict=True
        ):
            items_each = np.einsum("i,i", standing, np.diff(matrix.counts.offsets)) / counter.total
            frequencies = np.sort(bounds[live & (bounds > 0)])[::-1][:k] * (items_each / (bounds.sum() or 1))
            # The product of the i-th and the j-th best is among the k best only if i · j ≤ k.
            partners = np.minimum(k // np.arange(1, len(best) + 1), len(frequencies))
            seconds = entry_places(partners)
            best = np.sort(np.repeat(best, partners) * frequencies[seconds])[::-1][:k]
        needed = 1 if or_fewer else k
        return float(best[-1]) if len(best) >= needed else 0.0

    def narrowed(self, counter: Counter, floor: float) -> "Space":
        """Drop the columns that cannot reach `floor`. That lowers the bounds on the others, so repeat."""
        floor = counter.arithmetic.lenient(floor)
        space = self._above(floor)
        width = np.inf  # before the last round
        while not space.empty:
            space = space._compact(counter)
            few = space._width <= _FEW_COLUMNS * len(self.live) and width < np.inf
            if few or space._width > _WORTH_A_ROUND * width or not counter.can_tighten(space.matrices):
                break
            width = space._width
            upper = counter.upper_bounds(space.matrices, tight=True)
            space = Space(self.template, space.matrices, space.live, upper)._above(floor)
        return space

    @property
    def _width(self) -> int:
        return sum(int(live.sum()) for live in self.live)

    def _above(self, floor: float) -> "Space":
        live = [mask & (bounds >= floor) for mask, bounds in zip(self.live, self.upper.columns, strict=True)]
        return Space(self.template, self.matrices, live, self.upper)

    def _compact(self, counter: Counter) -> "Space":
        """Remove from each matrix the columns that none of its positions needs."""
        matrices = list(self.matrices)
        live = list(self.live)
        bounds = list(self.upper.columns)
        for matrix, positions in sharing(self.matrices):
            kept = np.flatnonzero(np.any([live[position] for position in positions], axis=0))
            if len(matrix.reach) and matrix.reach[kept].sum() > _WORTH_A_COPY * matrix.reach.sum():
                continue
            smaller = counter.select(matrix, kept)
            for position in positions:
                matrices[position] = smaller
                live[position] = live[position][kept]
                bounds[position] = bounds[position][kept]
        return Space(self.template, matrices, live, self.upper._replace(columns=bounds))
