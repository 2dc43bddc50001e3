"""Different spellings of an item or a name become one."""

from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.errors import Option, TspmgError, listed
from tspmg_neo4j.graph import codec
from tspmg_neo4j.graph.columns import TEXT, as_names, folded
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.reading.formats.files import file_table
from tspmg_neo4j.reading.formats.paths import existing_paths
from tspmg_neo4j.reading.formats.table import ColumnRequest, Field, fold
from tspmg_neo4j.reading.options import FileOptions

# A first row made of these is a header, as in the thesaurus files of VOSviewer.
_OLD = {"alias", "from", "old", "original", "source", "synonym", "variant"}
_NEW = {"canonical", "new", "preferred", "replace by", "replacement", "target", "to"}
_HEADINGS = {*_OLD, *_NEW, "item", "keyword", "label", "name", "term"}


class Spelling:
    """Folds the case of items if asked to, and then renames them. An item that is renamed to nothing is dropped."""

    def __init__(
        self, fold_case: bool | None, synonyms: Mapping[str, str] | Path | None, encoding: str | None = None
    ) -> None:
        self.fold_case = fold_case
        pairs = _read(synonyms, encoding) if isinstance(synonyms, Path) else [*(synonyms or {}).items()]
        olds, news = (self.names(as_names(pa.array([pair[at] for pair in pairs], TEXT))).to_pylist() for at in (0, 1))
        renames: dict[str, str] = {}
        for old, new in zip(olds, news, strict=True):
            if old != new and renames.setdefault(old, new) != new:
                raise TspmgError(
                    Option("synonyms"), f" has two names for {listed([old])}: {listed([renames[old], new])}."
                )
        for old in renames:  # a → b and b → c make a → c
            chain = {old: None}
            while (last := renames[next(reversed(chain))]) in renames:
                if last in chain:
                    raise TspmgError(Option("synonyms"), f" go round in a circle: {listed(chain)}.")
                chain[last] = None
            renames.update(dict.fromkeys(chain, last))
        self._olds, self._news = pa.array([*renames], TEXT), pa.array([*renames.values()], TEXT)

    def names(self, names: pa.LargeStringArray) -> pa.LargeStringArray:
        return folded(names) if self.fold_case else names

    def items(self, transactions: Transactions) -> Transactions:
        items = self.names(transactions.items)
        if len(self._olds):
            items = pc.coalesce(self._news.take(pc.index_in(items, self._olds)), items)
        return transactions if items == transactions.items else codec.renamed(transactions, items)


def _read(path: Path, encoding: str | None) -> list[tuple[str, str]]:
    options = FileOptions.parse({"transactions_header": "old name,new name", "encoding": encoding})
    pairs: list[tuple[str, str]] = []
    for each in existing_paths([path]):
        try:
            with file_table(each, options, ColumnRequest({})) as table:
                if len(table.columns) != 2:
                    raise TspmgError(Option("transactions_header"))
                rows: list[tuple[str, str]] = []
                for batch in table.rows([Field(0)], [Field(1)], lambda _: None):
                    rows += zip(*(as_names(column).to_pylist() for column in batch), strict=True)
                pairs += _as_headed(rows)
        except TspmgError as error:
            if Option("transactions_header") not in error.args:
                raise
            raise TspmgError(
                Option("synonyms"), f' needs two columns in "{each}": an item, and its new name.'
            ) from None
    return pairs


def _as_headed(rows: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Drop a header, and turn the rows round if it puts the new name first."""
    if not rows or not {*map(fold, rows[0])} <= _HEADINGS:
        return rows
    left, right = map(fold, rows[0])
    is_turned = left in _NEW or (right in _OLD and left not in _OLD)
    return [(row[1], row[0]) if is_turned else row for row in rows if row != rows[0]]
