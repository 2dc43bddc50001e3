"""Catches items that can be read, but almost surely not as their author meant."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.errors import Option, Private, TspmgError, Words, either, listed
from tspmg_neo4j.graph.columns import folded
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.runtime.arrays import Array, Mask

GO_ON: Words = [" If the input is as you mean it, set ", Option("check_input", False), "."]
FOLD: Words = ["Set ", Option("fold_case", True), " to make them one, or ", Option("fold_case", False), " not to."]
MANY_ROWS = 100
NEARLY_ALL = 0.95
MARKS = ("><", ";", "\n", "\t", ",", " ")  # what else lists are joined by, the surest first

_TWINS_SHARE = 0.01
_BRACKETS = " []{}<>"
_ENCLOSED = r"^[\[{<].*[\]}>]$"
_RECORDS = r"""^(\[\s*)?\{\s*["'][^"']*["']\s*:"""
_R_VECTOR = r"""^c\(\s*("|\d+L?,)(?s:.*)\)$"""
_CODE = r"\w[-._:]\w|^#\w|\pL\d|\d\pL|^\d+$"  # such as hep-th, #tag or A320


def check_separator(transactions: Transactions, label: str) -> None:
    """Refuse items that were hardly ever split at `|`, but look like lists. For text whose separator was not set."""
    sizes = np.diff(transactions.offsets)
    if (sizes > 1).sum() > (1 - NEARLY_ALL) * (sizes > 0).sum():
        return
    items = transactions.items
    records = matching(items, _RECORDS)
    if 2 * len(records) > len(items):
        raise TspmgError(
            f"The items in {label} look like records",
            Private(f": {listed(records[:1])}"),
            ". Name one of their fields after a dot, as in concepts.name, or set ",
            Option("separator", "|"),
            " if each is one item.",
        )
    vectors = matching(items, _R_VECTOR)
    if len(vectors):
        raise _not_split(vectors, ",", label)
    cells = np.bincount(transactions.members, minlength=len(items))
    for mark in MARKS:
        has_mark = pc.match_substring(items, mark).to_numpy(zero_copy_only=False)
        if has_mark.any() and _are_lists(items, cells, has_mark, mark):
            raise _not_split(items.filter(has_mark), mark, label)


def check_items_recur(transactions: Transactions, label: str) -> None:
    """Refuse many rows of which nearly all hold a single item that occurs nowhere else."""
    sizes = np.diff(transactions.offsets)
    filled = np.count_nonzero(sizes)
    if filled <= MANY_ROWS or np.count_nonzero(sizes == 1) <= NEARLY_ALL * filled:
        return
    singles = transactions.members[transactions.offsets[:-1][sizes == 1]]
    alone = singles[np.bincount(transactions.members)[singles] == 1]
    if len(alone) > NEARLY_ALL * filled:
        raise TspmgError(
            f"{len(alone):,} of the {filled:,} cells of items in {label} are one item that occurs nowhere else",
            Private(f", such as {listed(transactions.items.take(alone[:1]))}"),
            ". Check ",
            *either("items_column", "separator", joint=" and "),
            ", or read sentences with ",
            Option("text_column"),
            ".",
            *GO_ON,
        )


def check_items_case(transactions: Transactions, label: str) -> None:
    """Refuse items that differ only in case, if they are a fair share of all occurrences."""
    groups = folded(transactions.items).dictionary_encode().indices.to_numpy()
    is_twin = np.bincount(groups)[groups] > 1
    if not is_twin.any():
        return
    counts = np.where(is_twin, np.bincount(transactions.members, minlength=len(groups)), 0)
    share = counts.sum() / len(transactions.members)
    if share > _TWINS_SHARE:
        twins = transactions.items.filter(groups == groups[counts.argmax()])
        raise TspmgError(
            f"{share:.0%} of the items in {label} are spelt in ways that differ only in case",
            Private(f", such as {listed(twins, 3)}"),
            ". ",
            *FOLD,
        )


def matching(texts: pa.Array, pattern: str) -> pa.Array:
    return texts.filter(pc.match_substring_regex(texts, pattern))


def _not_split(lists: pa.Array, mark: str, label: str) -> TspmgError:
    return TspmgError(
        f'The items in {label} are not joined by "|", but look like ',
        Private(listed(lists[:1]), "a list"),
        ". Set ",
        Option("separator", mark),
        " if that is a list, or ",
        Option("separator", "|"),
        " if it is one item.",
    )


def _are_lists(items: pa.Array, cells: Array, has_mark: Mask, mark: str) -> bool:
    """Judge the distinct `items` that have a mark. `cells` counts how often each item occurs."""
    lists = items.filter(has_mark)
    split = pc.split_pattern(pc.utf8_trim(lists, _BRACKETS), mark)
    parts = pc.utf8_trim_whitespace(split.flatten())
    stand_alone = pc.is_in(parts, items).to_numpy(zero_copy_only=False)
    fill_most_cells = 2 * cells[has_mark].sum() > cells.sum()
    with_a_tag = np.unique(pc.list_parent_indices(split).to_numpy()[stand_alone])
    if fill_most_cells and 2 * cells[has_mark][with_a_tag].sum() >= cells[has_mark].sum():
        return True

    are_most = fill_most_cells or 2 * len(lists) > len(items)
    recur = pc.count_distinct(parts).as_py() < len(parts)
    if mark == " ":
        return bool(2 * len(lists) > len(items) and recur and _are_no_names(items, split, parts))
    if 2 * stand_alone.sum() > len(parts):
        return True
    are_all_enclosed = len(matching(items, _ENCLOSED)) == len(items)  # the others are lists of one
    is_sure = mark != "," or recur or len(matching(lists, r"^[\[{].*[\]}]$")) == len(lists)
    return bool((are_most or are_all_enclosed) and is_sure)


def _are_no_names(items: pa.Array, split: pa.ListArray, words: pa.Array) -> bool:
    """The words of names such as "deep learning" are plain ones, and keep to the front or the back."""
    if len(matching(words, _CODE)) > 0.9 * len(words):
        return True
    at_front = pc.is_in(words, pa.concat_arrays([items, pc.list_element(split, 0)]))
    further_on = pc.is_in(words, pc.list_slice(split, 1).flatten())
    return 2 * pc.and_(at_front, further_on).true_count > len(words)
