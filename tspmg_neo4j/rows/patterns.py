"""The patterns that a user names."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import pyarrow as pa

from tspmg_neo4j import limits
from tspmg_neo4j.answers import Answer, Pattern, pattern_text
from tspmg_neo4j.counting.index import Itemset
from tspmg_neo4j.errors import Option, TooLargeError, TspmgError
from tspmg_neo4j.options.mining import SequenceOptions
from tspmg_neo4j.rows.notation import parse_pattern
from tspmg_neo4j.search.constraints import item_ids

NamedItemset = str | int | Iterable[str | int]  # an item, or a collection of items
NamedPattern = str | Iterable[NamedItemset]  # text such as "(a, b) -> (c)", or its itemsets
NamedPatterns = str | Iterable[NamedPattern]  # text alone is one pattern
Asked = TypeVar("Asked", bound=SequenceOptions)

BLANK = "?"


def as_pattern(pattern: NamedPattern) -> Pattern:
    """Read text, or a sequence of itemsets. An empty itemset matches any transaction."""
    itemsets = tuple(map(_as_itemset, _itemsets(pattern)))
    if not itemsets or any("" in itemset for itemset in itemsets):
        raise TspmgError(f"A pattern needs at least one itemset, and no item may be blank: {pattern!r}.")
    return itemsets


def one_pattern(given: NamedPattern | Answer, model: type[Asked], options: Mapping[str, Any]) -> tuple[Pattern, Asked]:
    """Return a pattern that is named, or else picked from a result by its rank, and the options in force."""
    _refuse_themes(given)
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
    _refuse_themes(given)
    if isinstance(given, Answer):
        return [as_pattern(row["pattern"]) for row in given.rows], given.length
    if not isinstance(given, Iterable):
        raise TspmgError(f'Name patterns as in ["(a) -> (b)", "(a) -> (c)"], or give a result, not {given!r}.')
    unread = [given] if isinstance(given, str) else list(given)
    if len(unread) > limits.MAX_ROWS:
        raise TooLargeError(f"{len(unread):,} patterns were named, and the limit is {limits.MAX_ROWS:,}.")
    named = [as_pattern(pattern) for pattern in unread]
    sizes = sorted({len(pattern) for pattern in named})
    if len(sizes) != 1:
        found = f"these have {' and '.join(map(str, sizes))}" if sizes else "none was given"
        raise TspmgError(f"Name one or more patterns with the same number of itemsets: {found}.")
    return named, sizes[0] - 1


def pattern_with_blank(given: NamedPattern | Answer) -> tuple[Pattern, int]:
    """Return a pattern that has one `?`, and the position of that.

    Beside a bare "?" in a sequence of itemsets, as in [["?"], "?"], one within an itemset is an item of that name.
    """
    _refuse_themes(given)
    example = 'as in "(a) -> (?)"'
    if isinstance(given, Answer):
        raise TspmgError(f"complete takes one pattern with a ?, {example}, and not a result.")
    itemsets = _itemsets(given)
    pattern = as_pattern(itemsets)
    bare = [position for position, itemset in enumerate(itemsets) if isinstance(itemset, str) and itemset == BLANK]
    blanks = bare or [position for position, itemset in enumerate(pattern) if BLANK in itemset]
    if len(blanks) != 1:
        found = len(blanks) or "none"
        raise TspmgError(f"Write one ? for the item to find, {example}. {pattern_text(pattern)} has {found}.")
    if len(pattern[blanks[0]]) > 1:
        raise TspmgError(f"The ? must stand alone at its position, {example}, and not as in {pattern_text(pattern)}.")
    return pattern, blanks[0]


def numbered_itemsets(itemsets: Sequence[tuple[str, ...]], items: pa.Array) -> list[Itemset]:
    """Replace each name by its id among `items`, or by -1."""
    ids = iter(item_ids([name for itemset in itemsets for name in itemset], items))
    return [tuple(next(ids) for _ in itemset) for itemset in itemsets]


def _itemsets(pattern: NamedPattern) -> list[NamedItemset]:
    if isinstance(pattern, str):
        pattern = parse_pattern(pattern)
    if not isinstance(pattern, Iterable):
        raise TspmgError(
            'A pattern is text such as "(a, b) -> (c)", or a sequence of itemsets such as [["a", "b"], ["c"]],'
            f" not {pattern!r}."
        )
    return list(pattern)


def _as_itemset(given: NamedItemset) -> tuple[str, ...]:
    items = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return tuple(sorted({str(item).strip() for item in items}))


def _refuse_themes(given: object) -> None:
    if isinstance(given, Answer) and given.question == "themes":
        raise TspmgError(
            "The rows of themes are groups of items, not patterns. Ask graph.grouped(themes), whose items are the"
            " names of the themes."
        )
