"""What every frame and file is read as: named columns that arrive in batches."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.errors import Option, TspmgError, did_you_mean, listed
from tspmg_neo4j.graph.columns import TEXT, as_names, is_lists
from tspmg_neo4j.monitor import Advance


def fold(name: str) -> str:
    """Return the form in which column names are compared."""
    return name.strip().casefold()


@dataclass(frozen=True)
class Table:
    label: str  # names it in messages
    columns: Sequence[str]
    read: Callable[[list[int]], Iterator[list[pa.Array]]]  # yields the columns at these places, once through

    def has(self, name: str) -> bool:
        return fold(name) in map(fold, self.columns)

    def place(self, name: str, option: str) -> int:
        """Find a column whatever its case, unless two differ in nothing else."""
        places = [place for place, column in enumerate(self.columns) if fold(column) == fold(name)]
        if not places:
            raise TspmgError(
                f'There is no column "{name}" in {self.label}, only {listed(self.columns)}. Choose one with ',
                Option(option),
                f".{did_you_mean(name, self.columns)}",
            )
        places = [place for place in places if self.columns[place].strip() == name] or places
        if len(places) > 1:
            raise TspmgError(f'There are {len(places)} columns called "{name}" in {self.label}. Rename one.')
        return places[0]

    def rows(self, names: list[int], others: list[int], advance: Advance) -> Iterator[list[pa.Array]]:
        """Yield batches of the columns `names`, as names, and `others`. Drops empty rows, refuses half-empty ones."""
        rows_before = 0
        for batch in self.read(names + others):
            keys = [
                key if pa.types.is_integer(key.type) and not key.null_count else as_names(key)
                for key in batch[: len(names)]
            ]
            columns = keys + batch[len(names) :]
            gaps = {place: pc.equal(key, "") for place, key in zip(names, keys, strict=True) if key.type == TEXT}
            gaps = {place: gap for place, gap in gaps.items() if gap.true_count}
            for place, gap in gaps.items():
                for column in columns:
                    cells = column.filter(gap)
                    filled = pc.list_value_length(cells) if is_lists(cells) else pc.binary_length(as_names(cells))
                    if (at := pc.index(pc.greater(filled, 0), True).as_py()) >= 0:
                        raise TspmgError(
                            f"Row {rows_before + pc.indices_nonzero(gap)[at].as_py() + 1} of the data in {self.label} "
                            f'has {listed([cells[at]])} but nothing under "{self.columns[place]}". '
                            "Fill it in, or remove the row."
                        )
            yield [column.filter(pc.invert(gap)) for column in columns] if gaps else columns
            rows_before += len(batch[0])
            advance(len(batch[0]))


class Request(NamedTuple):
    """What a reader looks for. A file needs it to find its header, its sheet or its part of a network."""

    wanted: list[list[str]]  # for each column, the names that it may have
    vertices: pa.Array | None = None  # if edges are wanted, the names that hold transactions


class Source(NamedTuple):
    """Frames or files that make one table, end to end."""

    label: str
    parts: Sequence[Callable[[Request], AbstractContextManager[Table]]]
    files: Sequence[str] = ()  # their names
