"""A file of two columns that pairs items: with their new names, or with their parents."""

from pathlib import Path
from typing import NamedTuple

from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.graph.columns import as_names
from tspmg_neo4j.reading.formats.files import file_table
from tspmg_neo4j.reading.formats.paths import existing_paths
from tspmg_neo4j.reading.formats.table import ColumnRequest, Field, fold
from tspmg_neo4j.reading.options import FileOptions

Pair = tuple[str, str]
_EITHER_HEADING = {"item", "keyword", "label", "name", "term"}


class PairFile(NamedTuple):
    """What a file of pairs is for. A first row that is made of the headings is a header."""

    option: str
    second_column: str  # in words
    first_headings: set[str]
    second_headings: set[str]

    def read(self, path: Path, encoding: str | None) -> list[Pair]:
        return [pair for each in existing_paths([path]) for pair in self._as_headed(self._rows(each, encoding))]

    def _rows(self, path: Path, encoding: str | None) -> list[Pair]:
        options = FileOptions.parse({"transactions_header": f"item,{self.second_column}", "encoding": encoding})
        needs_two = TspmgError(
            Option(self.option), f' needs two columns in "{path}": an item, and its {self.second_column}.'
        )
        rows: list[Pair] = []
        try:
            with file_table(path, options, ColumnRequest({})) as table:
                if len(table.columns) != 2:
                    raise needs_two
                for firsts, seconds in table.rows([Field(0)], [Field(1)], lambda _: None):
                    rows += zip(as_names(firsts).to_pylist(), as_names(seconds).to_pylist(), strict=True)
                header = fold(table.columns[0]), fold(table.columns[1])
        except TspmgError as error:
            if Option("transactions_header") in error.args:
                raise needs_two from None
            raise
        has_own_names = header != tuple(options.transactions_header)  # as Parquet and JSON have
        return [header, *rows] if has_own_names and self._is_header(header) else rows

    def _is_header(self, row: Pair) -> bool:
        return set(map(fold, row)) <= self.first_headings | self.second_headings | _EITHER_HEADING

    def _as_headed(self, rows: list[Pair]) -> list[Pair]:
        """Drop a header, and turn the rows round if it names the columns in the other order."""
        if not rows or not self._is_header(rows[0]):
            return rows
        left, right = map(fold, rows[0])
        data = [row for row in rows if row != rows[0]]
        if left in self.second_headings or (right in self.first_headings and left not in self.first_headings):
            return [(second, first) for first, second in data]
        return data
