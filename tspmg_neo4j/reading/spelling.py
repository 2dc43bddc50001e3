"""Different spellings of an item or a name become one."""

from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.errors import Option, TspmgError, listed
from tspmg_neo4j.graph import codec
from tspmg_neo4j.graph.columns import TEXT, as_names, folded
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.reading.pairs import PairFile

# VOSviewer's thesaurus files have the header "label, replace by".
_SYNONYMS = PairFile(
    "synonyms",
    "new name",
    {"alias", "from", "old", "old name", "original", "source", "synonym", "variant"},
    {"canonical", "new", "new name", "preferred", "replace by", "replacement", "target", "to"},
)


class Spelling:
    """Folds the case of items if asked to, and then renames them. An item that is renamed to nothing is dropped."""

    def __init__(
        self, fold_case: bool | None, synonyms: Mapping[str, str] | Path | None, encoding: str | None = None
    ) -> None:
        self.fold_case = fold_case
        pairs = _SYNONYMS.read(synonyms, encoding) if isinstance(synonyms, Path) else list((synonyms or {}).items())
        olds = self.names(as_names(pa.array([old for old, _ in pairs], TEXT)))
        news = self.names(as_names(pa.array([new for _, new in pairs], TEXT)))
        renames = _final_names(olds.to_pylist(), news.to_pylist())
        self._olds = pa.array(list(renames), TEXT)
        self._news = pa.array(list(renames.values()), TEXT)

    def names(self, names: pa.LargeStringArray) -> pa.LargeStringArray:
        return folded(names) if self.fold_case else names

    def renamed(self, items: pa.LargeStringArray) -> pa.LargeStringArray:
        items = self.names(items)
        if not len(self._olds):
            return items
        return pc.coalesce(self._news.take(pc.index_in(items, self._olds)), items)

    def items(self, transactions: Transactions) -> Transactions:
        items = self.renamed(transactions.items)
        return transactions if items == transactions.items else codec.renamed(transactions, items)


def _final_names(olds: list[str], news: list[str]) -> dict[str, str]:
    """Map each old name to its last new one: a → b and b → c make a → c."""
    renames: dict[str, str] = {}
    for old, new in zip(olds, news, strict=True):
        if old != new and renames.setdefault(old, new) != new:
            raise TspmgError(Option("synonyms"), f" has two names for {listed([old])}: {listed([renames[old], new])}.")
    for old in renames:
        passed = {old: None}  # as a set that keeps its order
        last = renames[old]
        while last in renames:
            if last in passed:
                raise TspmgError(Option("synonyms"), f" go round in a circle: {listed(passed)}.")
            passed[last] = None
            last = renames[last]
        renames.update(dict.fromkeys(passed, last))
    return renames
