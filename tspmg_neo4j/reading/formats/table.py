"""What every frame and file is read as: named columns that arrive in batches."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.errors import Option, TspmgError, did_you_mean, listed
from tspmg_neo4j.graph.columns import TEXT, any_opens, as_names, is_lists, plain
from tspmg_neo4j.monitor import Advance
from tspmg_neo4j.reading.formats.arrow_cells import from_cells, nested


def fold(name: str) -> str:
    """Return the form in which column names are compared."""
    return plain(name).strip().casefold()


def heads(name: str) -> list[str]:
    """Return the columns in which a dotted name may lie, folded: `a.b.c`, `a.b` and `a`."""
    parts = fold(name).split(".")
    return [".".join(parts[:end]) for end in range(len(parts), 0, -1)]


class Field(NamedTuple):
    place: int  # of its column
    path: Sequence[str] = ()  # the keys that lead to it within a cell
    only: Callable[[pa.Array], bool] | None = None  # for one that nobody asked for: unless this holds, it is empty


@dataclass(frozen=True)
class Table:
    label: str  # names it in messages
    columns: Sequence[str]
    read: Callable[[list[int]], Iterator[list[Any]]]  # yields the cells of the columns at these places, once through

    def has(self, name: str) -> bool:
        return not {*heads(name)}.isdisjoint(map(fold, self.columns))

    def field(self, name: str, option: str) -> Field:
        """Find a column whatever its case, unless two differ in nothing else."""
        for depth, head in enumerate(heads(name)):
            places = [place for place, column in enumerate(self.columns) if fold(column) == head]
            places = [place for place in places if self.columns[place].strip() == name] or places
            if len(places) > 1:
                raise TspmgError(f'There are {len(places)} columns called "{name}" in {self.label}. Rename one.')
            if places:
                return Field(places[0], name.split(".")[-depth:] if depth else ())
        raise TspmgError(
            f'There is no column "{name}" in {self.label}, only {listed(self.columns)}. Choose one with ',
            Option(option),
            f".{did_you_mean(name, self.columns)}",
        )

    def batches(self, fields: Sequence[Field]) -> Iterator[list[pa.Array]]:
        """Yield the fields as arrays. A nested one that no cell has is refused at the end."""
        seen: list[set[str]] = [set() for _ in fields]
        for batch in self.read([field.place for field in fields]):
            yield [*map(self._array, batch, fields, seen)]
        for (place, path, _), keys in zip(fields, seen, strict=True):
            if path and keys and (name := ".".join(path)) not in keys:
                raise TspmgError(
                    f'No cell under "{self.columns[place]}" in {self.label} has a field "{name}". The fields are '
                    f"{listed(sorted(keys - {''}))}.{did_you_mean(name, keys)}"
                )

    def _array(self, cells: Any, field: Field, seen: set[str]) -> pa.Array:
        cells = nested(cells, field.path, seen) if field.path else cells
        with suppress(TspmgError) if field.only else nullcontext():
            array = from_cells(cells, self.label, self.columns[field.place])
            if not field.only or field.only(array):
                return array
        return pa.nulls(len(cells))

    def rows(
        self, names: list[Field], others: list[Field], advance: Advance, vertices: pa.Array | None = None
    ) -> Iterator[list[pa.Array]]:
        """Yield batches of the fields `names`, as names, and `others`, of which those not asked for come last.

        Empty rows are dropped, and so is the header where it comes again, unless its words are `vertices`. A row that
        lacks one of `names` is refused.
        """
        words = pa.array([column.strip() for column in self.columns if column.strip()], TEXT)
        if vertices is not None:
            words = words.filter(pc.invert(pc.is_in(words, vertices.filter(pc.is_in(vertices, words)))))
        rows_before, asked = 0, names + [field for field in others if not field.only]
        for batch in self.batches(names + others):
            columns = [
                key if at >= len(names) or (pa.types.is_integer(key.type) and not key.null_count) else as_names(key)
                for at, key in enumerate(batch)
            ]
            for at, field in enumerate(names):
                if columns[at].type == TEXT and (gap := pc.equal(columns[at], "")).true_count:
                    self._require_empty(columns[: len(asked)], gap, field, rows_before)
                    columns = [column.filter(pc.invert(gap)) for column in columns]
            yield self._without_header(columns, asked, words)
            rows_before += len(batch[0])
            advance(len(batch[0]))

    def _require_empty(self, columns: list[pa.Array], gap: pa.Array, field: Field, rows_before: int) -> None:
        for column in columns:
            cells = column.filter(gap)
            filled = pc.list_value_length(cells) if is_lists(cells) else pc.binary_length(as_names(cells))
            if (at := pc.index(pc.greater(filled, 0), True).as_py()) >= 0:
                row = rows_before + pc.indices_nonzero(gap)[at].as_py()
                raise half_empty(self.label, row, cells[at], self.columns[field.place])

    def _without_header(self, columns: list[pa.Array], fields: list[Field], words: pa.Array) -> list[pa.Array]:
        header, known = [self.columns[field.place].strip() for field in fields], {*words.to_pylist()}
        if columns[0].type != TEXT or not any_opens(columns[0], bytes({word.encode()[0] for word in known})):
            return columns
        if not (suspect := pc.is_in(columns[0], words)).true_count:
            return columns
        cells = zip(*(column.filter(suspect).to_pylist() for column in columns[: len(fields)]), strict=True)
        rows = [[plain(str(cell)).strip() for cell in row] for row in cells]
        if other := next((row for row in rows if row != header and {*row} <= known and len({*row}) > 1), None):
            raise TspmgError(
                f"A second header in {self.label} has {listed(other)} where the first has {listed(header)}. "
                "Give the parts as a list of files, each with its own header."
            )
        again = pc.replace_with_mask(suspect, suspect, pa.array([row == header for row in rows]))
        return [column.filter(pc.invert(again)) for column in columns]


def half_empty(label: str, row: int, value: object, column: str) -> TspmgError:
    return TspmgError(
        f'Row {row + 1} of the data in {label} has {listed([value])} but nothing under "{column}". '
        "Fill it in, or remove the row."
    )


class ColumnRequest(NamedTuple):
    """What a reader looks for. A file needs it to find its header, its sheet or its list of records."""

    wanted: dict[str, list[str]]  # for the option of each column, the names that it may have
    vertices: pa.Array | None = None  # if edges alone are wanted, the names that hold transactions
    header_option: str = "transactions_header"  # names the columns of a file that has no header

    def is_met(self, columns: Sequence[str]) -> bool:
        present = set(map(fold, columns))
        return all(any(present.intersection(heads(name)) for name in names) for names in self.wanted.values())


class TableSource(NamedTuple):
    """Frames or files that make one table, end to end."""

    label: str
    parts: Sequence[Callable[[ColumnRequest], AbstractContextManager[Table]]]
    identity: tuple[Any, ...]  # for each part, its path or the id of its frame


def unsupported(label: str, kind: str) -> TspmgError:
    return TspmgError(
        f"{label} is {kind}, which is not supported. The formats are CSV, JSON, Parquet, Excel, GraphML, GEXF, GML, "
        "Pajek and Matrix Market."
    )


def needs_formats(label: str) -> TspmgError:
    return TspmgError(f'Reading {label} needs more packages: pip install "tspmg-neo4j[formats]".')
