"""The rows of a result while they are being made."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tspmg_neo4j.answers import Record
from tspmg_neo4j.errors import Words


@dataclass
class RowTable:
    """What a question found: its rows as columns, sentences about them, and any further fields of the result."""

    columns: dict[str, list[Any]]
    notes: Words = field(default_factory=list)
    more: Record = field(default_factory=dict)
    applied: Record = field(default_factory=dict)  # options whose value in force is not the one that was asked for

    def __len__(self) -> int:
        return len(self.columns["text"])

    def take(self, places: Sequence[int]) -> "RowTable":
        return replace(self, columns={name: [cells[at] for at in places] for name, cells in self.columns.items()})

    def rows(self) -> tuple[Any, ...]:
        names = ("rank", *self.columns)
        ranks = range(1, len(self) + 1)
        return tuple(dict(zip(names, cells, strict=True)) for cells in zip(ranks, *self.columns.values(), strict=True))
