"""What every frame and file is read as: named columns that arrive in batches."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from tspmg_neo4j.errors import Option, TspmgError, did_you_mean, listed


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
