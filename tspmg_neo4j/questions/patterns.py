"""The patterns that a user names."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from tspmg_neo4j.answers import Pattern
from tspmg_neo4j.counting.index import Itemset
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.search.constraints import item_ids

NamedPattern = Iterable[str | int | Iterable[str | int]]  # itemsets, each of which is an item or a collection of items


def as_pattern(pattern: NamedPattern) -> Pattern:
    """Read a sequence of itemsets. An empty one matches any transaction."""
    if isinstance(pattern, str) or not isinstance(pattern, Iterable):
        raise TspmgError(f'A pattern is a sequence of itemsets, such as [["a", "b"], ["c"]], not {pattern!r}.')
    itemsets = (part if isinstance(part, Iterable) and not isinstance(part, str) else [part] for part in pattern)
    clean = tuple(tuple(sorted({str(item).strip() for item in itemset})) for itemset in itemsets)
    if not clean or any("" in itemset for itemset in clean):
        raise TspmgError(f"A pattern needs at least one itemset, and no item may be blank: {pattern!r}.")
    return clean


def numbered_itemsets(itemsets: Sequence[tuple[str, ...]], items: pa.Array) -> list[Itemset]:
    """Replace each name by its id among `items`, or by -1."""
    ids = iter(item_ids([name for itemset in itemsets for name in itemset], items))
    return [tuple(next(ids) for _ in itemset) for itemset in itemsets]
