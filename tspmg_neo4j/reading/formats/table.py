"""What every frame and file is read as: named columns that arrive in batches."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.errors import Option, TspmgError, did_you_mean, listed
from tspmg_neo4j.graph.columns import TEXT, any_opens, as_names, is_lists, plain
from tspmg_neo4j.monitor import Advance
from tspmg_neo4j.reading.formats.arrow_cells import from_cells, nested

WholeBatch = list[tuple[str, Any]]  # the name and the cells of every column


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
    # Where later rows may bring new columns: yields all the columns so far, which start with `columns`.
    read_whole: Callable[[], Iterator[WholeBatch]] | None = None
    is_undirected: bool = False  # the file says that its edges point both ways
    is_two_mode: bool = False  # the file says that its sources and targets are numbered apart

    def has(self, name: str) -> bool:
        return not set(heads(name)).isdisjoint(map(fold, self.columns))

    def field(self, name: str, option: str) -> Field:
        """Find a column whatever its case, unless two differ in nothing else."""
        for depth, head in enumerate(heads(name)):
            alike = [place for place, column in enumerate(self.columns) if fold(column) == head]
            exact = [place for place in alike if self.columns[place].strip() == name]
            places = exact or alike
            if len(places) > 1:
                raise TspmgError(f'There are {len(places)} columns called "{name}" in {self.label}. Rename one.')
            if places:
                return Field(places[0], name.split(".")[-depth:] if depth else ())
        raise TspmgError(
            f'There is no column "{name}" in {self.label}, only {listed(self.columns)}. Choose one with ',
            Option(option),
            f".{did_you_mean(name, self.columns)}",
        )

    def whole_batches(self) -> Iterator[WholeBatch]:
        if self.read_whole:
            return self.read_whole()
        batches = self.read(list(range(len(self.columns))))
        return (list(zip(self.columns, batch, strict=True)) for batch in batches)

    def batches(self, fields: Sequence[Field]) -> Iterator[list[pa.Array]]:
        """Yield the fields as arrays. A nested one that no cell has is refused at the end."""
        seen: list[set[str]] = [set() for _ in fields]
        for batch in self.read([field.place for field in fields]):
            yield list(map(self._array, batch, fields, seen))
        for field, keys in zip(fields, seen, strict=True):
            name = ".".join(field.path)
            if name and keys and name not in keys:
                raise TspmgError(
                    f'No cell under "{self.columns[field.place]}" in {self.label} has a field "{name}". The fields '
                    f"are {listed(sorted(keys - {''}))}.{did_you_mean(name, keys)}"
                )

    def rows(
        self,
        names: list[Field],
        others: list[Field],
        advance: Advance,
        vertices: pa.Array | None = None,
        count_unnamed: Callable[[int], None] | None = None,
    ) -> Iterator[list[pa.Array]]:
        """Yield batches of the fields `names`, as names, and `others`.

        Empty rows are dropped, and so is the header where it comes again, unless its words are `vertices`. A row that
        lacks one of `names` is refused. With `count_unnamed`, one that lacks the first is dropped and counted instead.
        """
        fields = names + others
        asked = [at for at, field in enumerate(fields) if not field.only]
        words = self._header_words(vertices)
        rows_before = 0
        for batch in self.batches(fields):
            columns = [*map(_as_key, batch[: len(names)]), *batch[len(names) :]]
            for at, field in enumerate(names):
                if columns[at].type != TEXT:
                    continue
                gaps = pc.equal(columns[at], "")
                if not gaps.true_count:
                    continue
                in_gaps = [columns[place].filter(gaps) for place in asked]
                if count_unnamed and at == 0:
                    count_unnamed(_count_filled(in_gaps))
                else:
                    self._require_empty(in_gaps, pc.indices_nonzero(gaps), field, rows_before)
                columns = [column.filter(pc.invert(gaps)) for column in columns]
            yield self._without_header(columns, {at: fields[at] for at in asked}, words)
            rows_before += len(batch[0])
            advance(len(batch[0]))

    def _array(self, cells: Any, field: Field, seen: set[str]) -> pa.Array:
        if field.path:
            cells = nested(cells, field.path, seen)
        try:
            array = from_cells(cells, self.label, self.columns[field.place])
        except TspmgError:
            if not field.only:
                raise
            return pa.nulls(len(cells))
        if field.only and not field.only(array):
            return pa.nulls(len(cells))
        return array

    def _header_words(self, vertices: pa.Array | None) -> pa.Array:
        words = pa.array([column.strip() for column in self.columns if column.strip()], TEXT)
        if vertices is None:
            return words
        also_vertices = vertices.filter(pc.is_in(vertices, words))
        return words.filter(pc.invert(pc.is_in(words, also_vertices)))

    def _require_empty(self, columns: list[pa.Array], rows: pa.Array, field: Field, rows_before: int) -> None:
        for cells in columns:
            at = pc.index(_are_filled(cells), True).as_py()
            if at >= 0:
                raise half_empty(self.label, rows_before + rows[at].as_py(), cells[at], self.columns[field.place])

    def _without_header(self, columns: list[pa.Array], asked: dict[int, Field], words: pa.Array) -> list[pa.Array]:
        known = set(words.to_pylist())
        if columns[0].type != TEXT or not any_opens(columns[0], bytes({word.encode()[0] for word in known})):
            return columns
        suspect = pc.is_in(columns[0], words)
        if not suspect.true_count:
            return columns
        header = [self.columns[field.place].strip() for field in asked.values()]
        cells = zip(*(columns[at].filter(suspect).to_pylist() for at in asked), strict=True)
        rows = [[plain(str(cell)).strip() for cell in row] for row in cells]
        others = [row for row in rows if row != header and set(row) <= known and len(set(row)) > 1]
        if others:
            raise TspmgError(
                f"A second header in {self.label} has {listed(others[0])} where the first has {listed(header)}. "
                "Give the parts as a list of files, each with its own header."
            )
        is_header = pc.replace_with_mask(suspect, suspect, pa.array([row == header for row in rows]))
        return [column.filter(pc.invert(is_header)) for column in columns]


def is_whole_numbers(column: pa.Array) -> bool:
    """Such names are numbered as they are, which is much faster than as text."""
    return pa.types.is_integer(column.type) and not column.null_count


def _as_key(column: pa.Array) -> pa.Array:
    return column if is_whole_numbers(column) else as_names(column)


def _are_filled(cells: pa.Array) -> pa.Array:
    sizes = pc.list_value_length(cells) if is_lists(cells) else pc.binary_length(as_names(cells))
    return pc.greater(sizes, 0).fill_null(False)


def _count_filled(columns: list[pa.Array]) -> int:
    is_filled = _are_filled(columns[0])
    for cells in columns[1:]:
        is_filled = pc.or_(is_filled, _are_filled(cells))
    return is_filled.true_count


class ColumnRequest(NamedTuple):
    """What a reader looks for. A file needs it to find its header, its sheet or its list of records."""

    wanted: dict[str, list[str]]  # for the option of each column, the names that it may have
    vertices: pa.Array | None = None  # if edges alone are wanted, the names that hold transactions
    header_option: str = "transactions_header"  # names the columns of a file that has no header
    own_targets: str | None = None  # in a table that is given alone, the column in which its rows may name targets

    def is_met(self, columns: Sequence[str]) -> bool:
        present = set(map(fold, columns))
        return all(any(present.intersection(heads(name)) for name in names) for names in self.wanted.values())


class TableSource(NamedTuple):
    """Frames or files that make one table, end to end."""

    label: str
    parts: Sequence[Callable[[ColumnRequest], AbstractContextManager[Table]]]
    identity: tuple[Any, ...]  # for each part, its path or the id of its frame


class EmptyFileError(TspmgError):
    """A file holds no record. Among several files of one table, it is skipped."""


def half_empty(label: str, row: int, value: object, column: str) -> TspmgError:
    return TspmgError(
        f'Row {row + 1} of the data in {label} has {listed([value])} but nothing under "{column}". '
        "Fill it in, or remove the row."
    )


def unsupported(label: str, kind: str) -> TspmgError:
    return TspmgError(
        f"{label} is {kind}, which is not supported. The formats are CSV, JSON, Parquet, Excel, GraphML, GEXF, GML, "
        "Pajek and Matrix Market."
    )


def needs_formats(label: str) -> TspmgError:
    return TspmgError(f'Reading {label} needs more packages: pip install "tspmg-neo4j[formats]".')
