"""Rows that say nothing, because two of their items are one thing."""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np

from tspmg_neo4j.answers import Pattern
from tspmg_neo4j.counting.carriers import Holding
from tspmg_neo4j.counting.index import Itemset, TransactionIndex
from tspmg_neo4j.rows.evidence import Evidence


class Echoes:
    """Judges patterns of the given items."""

    def __init__(self, evidence: Evidence, items: list[int]) -> None:
        table = evidence.transactions
        index = TransactionIndex.of(table, np.array([0, len(table)]))
        self._holding = Holding([index], [(item,) for item in items], evidence.executor)

    def among(self, names: Pattern, pattern: list[Itemset]) -> bool:
        """Tell whether an item at one position echoes the words of one at another, or is half of the same thing."""
        return any(_echo(*pair) for pair in _apart(names)) or any(self._halves(*pair) for pair in _apart(pattern))

    def _halves(self, one: int, other: int) -> bool:
        rarer, commoner = sorted((self._holding.places(0, (item,)) for item in (one, other)), key=len)
        together = commoner.take(np.searchsorted(commoner, rarer), mode="clip") == rarer
        return bool(2 * together.sum() > len(rarer))


def _apart(pattern: Any) -> Iterator[tuple[Any, Any]]:
    return ((a, b) for one, other in combinations(pattern, 2) for a in one for b in other if a != b)


def _echo(one: str, other: str) -> bool:
    """Tell whether one's words, or their plurals, stand side by side within the other's."""
    part, whole = sorted((re.split(r"[\s_/-]+", text.casefold()) for text in (one, other)), key=len)
    return any(all(map(_same_word, part, whole[start:])) for start in range(len(whole) - len(part) + 1))


def _same_word(one: str, other: str) -> bool:
    singular, plural = sorted((one, other), key=len)
    ending = "es" if singular.endswith(("s", "x", "z", "ch", "sh", "o")) else "s"
    plurals = singular + "s", singular + ending, re.sub("y$", "ies", singular)
    return singular == plural or (len(singular) > 2 and singular.isalpha() and plural in plurals)
