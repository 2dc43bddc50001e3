"""The patterns that a user names."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import pyarrow as pa

from tspmg_neo4j import limits
from tspmg_neo4j.answers import Answer, Pattern
from tspmg_neo4j.counting.index import Itemset
from tspmg_neo4j.errors import Option, TooLargeError, TspmgError
from tspmg_neo4j.options.mining import SequenceOptions
from tspmg_neo4j.search.constraints import item_ids

NamedPattern = Iterable[str | int | Iterable[str | int]]  # itemsets, each of which is an item or a collection of items

NamedPatterns = Iterable[NamedPattern]
Asked = TypeVar("Asked", bound=SequenceOptions)


def as_pattern(pattern: NamedPattern) -> Pattern:
    """Read a sequence of itemsets. An empty one matches any transaction."""
    if isinstance(pattern, str) or not isinstance(pattern, Iterable):
        raise TspmgError(f'A pattern is a sequence of itemsets, such as [["a", "b"], ["c"]], not {pattern!r}.')
    itemsets = (part if isinstance(part, Iterable) and not isinstance(part, str) else [part] for part in pattern)
    clean = tuple(tuple(sorted({str(item).strip() for item in itemset})) for itemset in itemsets)
    if not clean or any("" in itemset for itemset in clean):
        raise TspmgError(f"A pattern needs at least one itemset, and no item may be blank: {pattern!r}.")
    return clean


def one_pattern(given: NamedPattern | Answer, model: type[Asked], options: Mapping[str, Any]) -> tuple[Pattern, Asked]:
    """Return a pattern that is named, or else picked from a result by its rank, and the options in force."""
    asked = model.parse_after(given, options)
    rank = dict(asked)["rank"]
    if not isinstance(given, Answer):
        if options.get("rank") is not None:
            raise TspmgError(Option("rank"), " picks a row of a result, but a pattern was given.")
        return as_pattern(given), asked
    if rank > len(given):
        raise TspmgError(Option("rank", rank), f" is not allowed: the result has {len(given):,} rows.")
    return as_pattern(given.rows[rank - 1]["pattern"]), asked


def several_patterns(given: NamedPatterns | Answer) -> tuple[list[Pattern], int]:
    """Return the patterns that are named or stand in a result, and their length."""
    if isinstance(given, Answer):
        return [as_pattern(row["pattern"]) for row in given.rows], given.length
    if len(listed := list(given)) > limits.MAX_ROWS:
        raise TooLargeError(f"{len(listed):,} patterns were named, and the limit is {limits.MAX_ROWS:,}.")
    named = [as_pattern(pattern) for pattern in listed]
    if len(sizes := sorted({len(pattern) for pattern in named})) != 1:
        found = f"these have {' and '.join(map(str, sizes))}" if sizes else "none was given"
        raise TspmgError(f"Name one or more patterns with the same number of itemsets: {found}.")
    return named, sizes[0] - 1


def numbered_itemsets(itemsets: Sequence[tuple[str, ...]], items: pa.Array) -> list[Itemset]:
    """Replace each name by its id among `items`, or by -1."""
    ids = iter(item_ids([name for itemset in itemsets for name in itemset], items))
    return [tuple(next(ids) for _ in itemset) for itemset in itemsets]
