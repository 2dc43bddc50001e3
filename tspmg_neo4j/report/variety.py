"""Rows that do not repeat each other. One item that rises lifts every pattern that holds it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from tspmg_neo4j.answers import Pattern

ROWS_PER_ITEM = 2


class Variety:
    """Admits a pattern unless it contains a better row, or is part of one, or has an item that two better rows have."""

    def __init__(self, required: Iterable[str] = (), ancestors: Callable[[str], Iterable[str]] = lambda _: ()) -> None:
        """The `required` items may stand in any number of rows. A pattern also contains its items' `ancestors`."""
        self._ancestors = cache(lambda item: frozenset(ancestors(item)))
        self._required = set(required)
        self._rows: list[Pattern] = []
        self._uses: Counter[str] = Counter()
        self.spent: set[str] = set()  # the items that no further row may have

    def admits(self, pattern: Pattern) -> bool:
        if self.spent & _items(pattern):
            return False
        return not any(self._contains(pattern, row) or self._contains(row, pattern) for row in self._rows)

    def add(self, pattern: Pattern) -> None:
        self._rows.append(pattern)
        for item in _items(pattern) - self._required:
            self._uses[item] += 1
            if self._uses[item] == ROWS_PER_ITEM:
                self.spent.add(item)

    def _contains(self, larger: Pattern, smaller: Pattern) -> bool:
        return all(
            set(part) <= set(whole).union(*map(self._ancestors, whole))
            for part, whole in zip(smaller, larger, strict=True)
        )


def varied_places(patterns: Sequence[Pattern], required: Iterable[str] = ()) -> list[int]:
    """Return the places of the varied rows in a ranking."""
    variety = Variety(required)
    places = []
    for place, pattern in enumerate(patterns):
        if variety.admits(pattern):
            variety.add(pattern)
            places.append(place)
    return places


def _items(pattern: Pattern) -> set[str]:
    return {item for itemset in pattern for item in itemset}
