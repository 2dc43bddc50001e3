"""The seeds of a search: at each position, the template's items and one more, as far as they can reach the floor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tspmg_neo4j.arrays import Array, Floats, Ids, Mask
from tspmg_neo4j.counting.counter import Counter, Envelope, sharing
from tspmg_neo4j.counting.holdings import Itemset
from tspmg_neo4j.counting.layers import Layer
from tspmg_neo4j.search.catalogue import Catalogue
from tspmg_neo4j.search.constraints import Constraints, Template, joined

_WORTH_A_ROUND = 0.8  # narrowing goes on while a round leaves at most this share of the columns
_FEW_COLUMNS = 48


class Seeds(NamedTuple):
    """The itemsets with which the search starts at one position."""

    columns: Array  # in the position's layer
    numbers: Ids  # in the catalogue


@dataclass(frozen=True, eq=False)
class Space:
    """The columns that are still live at each position, and bounds on all that can be made from them."""

    template: Template
    layers: list[Layer]
    live: list[Mask]
    envelope: Envelope

    @classmethod
    def whole(cls, counter: Counter, constraints: Constraints, template: Template) -> "Space":
        layers = [counter.items(required) for required in template]
        live = [constraints.first_items(template, position) for position in range(len(template))]
        return cls(template, layers, live, counter.envelope(layers))

    @property
    def empty(self) -> bool:
        return not all(live.any() for live in self.live)

    def seeds(self, counter: Counter, catalogue: Catalogue, position: int, *, closed: bool) -> Seeds:
        """Return the live columns of a position as itemsets. If `closed`, those with one closure are one seed."""
        columns = np.flatnonzero(self.live[position])
        itemsets = [joined(self.template[position], [item]) for item in self.layers[position].labels[columns].tolist()]
        numbers = catalogue.add(self.closures(counter, itemsets, position) if closed else itemsets)
        firsts = np.sort(np.unique(numbers, return_index=True)[1])
        return Seeds(columns[firsts], numbers[firsts])

    def closures(self, counter: Counter, itemsets: Sequence[Itemset], position: int) -> list[Itemset]:
        """Add to each itemset the live items that come with it wherever it can stand at the position."""
        items = np.union1d(self.layers[position].labels[self.live[position]], [itemset[0] for itemset in itemsets])
        can_stand = (self.envelope.weights[position] > 0).astype(np.float64)
        closed: list[Itemset] = []
        for (table,) in counter.holdings.companions(itemsets, items, [can_stand], counter.crew):
            for counts in table:
                always = items[counts == counts.max()].tolist() if counts.any() else []
                closed.append(joined(itemsets[len(closed)], always))
        return closed

    def likeliest(self, counter: Counter, count: int) -> "Space":
        """Keep only the `count` columns with the best bounds at each position."""
        live = [np.zeros_like(mask) for mask in self.live]
        for mask, allowed, bounds in zip(live, self.live, self.envelope.bounds, strict=True):
            mask[_largest(np.where(allowed, bounds, 0), count)] = True
        space = Space(self.template, self.layers, live, self.envelope)
        return space if space.empty else space._compact(counter)._bound_again(counter, tight=False)

    def narrowed(self, counter: Counter, floor: float) -> "Space":
        """Drop the columns that cannot reach `floor`. That lowers the bounds on the others, so repeat."""
        space = self._above(floor)
        if space.empty:
            return space
        space = space._compact(counter)
        for tight in (False, True) if counter.length else ():
            while not space.empty:
                before = space._width
                space = space._bound_again(counter, tight=tight)._above(floor)
                if space._width > _WORTH_A_ROUND * before or space._width <= _FEW_COLUMNS * len(self.live):
                    break
                space = space._compact(counter)
        return space

    @property
    def _width(self) -> int:
        return sum(int(live.sum()) for live in self.live)

    def _above(self, floor: float) -> "Space":
        live = [mask & (bounds >= floor) for mask, bounds in zip(self.live, self.envelope.bounds, strict=True)]
        return Space(self.template, self.layers, live, self.envelope)

    def _compact(self, counter: Counter) -> "Space":
        """Remove from each layer the columns that none of its positions needs."""
        layers, live, bounds = list(self.layers), list(self.live), list(self.envelope.bounds)
        for layer, positions in sharing(self.layers):
            kept = np.flatnonzero(np.any([live[position] for position in positions], axis=0))
            smaller = counter.select(layer, kept)
            for position in positions:
                layers[position], live[position], bounds[position] = (
                    smaller,
                    live[position][kept],
                    bounds[position][kept],
                )
        return Space(self.template, layers, live, Envelope(self.envelope.weights, self.envelope.ahead, bounds))

    def _bound_again(self, counter: Counter, *, tight: bool) -> "Space":
        if not counter.routes.edges and (tight or max(layer.tops.max() for layer in self.layers) <= 1):
            return self  # on listed paths, and with counts of 0 or 1, there is next to nothing to gain
        return Space(self.template, self.layers, self.live, counter.envelope(self.layers, tight=tight))


def _largest(values: Floats, count: int) -> Array:
    """Return the places of the `count` largest positive values, the earliest among equals."""
    least = np.partition(values, -count)[-count] if count < len(values) else 0
    places = np.flatnonzero((values >= least) & (values > 0))
    return places[np.argsort(-values[places], kind="stable")[:count]]
