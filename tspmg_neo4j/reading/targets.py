"""A cell of targets becomes a list of names: it is one name, a list, joined text, or text with names in it."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.errors import Option, TspmgError, listed
from tspmg_neo4j.graph.cells import split
from tspmg_neo4j.graph.columns import as_names, folded
from tspmg_neo4j.reading.options import FrameOptions
from tspmg_neo4j.runtime.arrays import Array, entry_places, entry_rows

_MARK = "\0"  # stands in no name


class Targets(NamedTuple):
    names: pa.Array  # those of all cells, end to end
    counts: Array  # cell → how many of them are its own
    are_lists: bool  # whether any cell is more than a name, so that an empty one may be an empty list


def spelt(names: pa.Array, options: FrameOptions) -> pa.Array:
    return folded(names) if options.fold_case else names


def targets_in(cells: pa.Array, vertices: pa.Array, options: FrameOptions, label: str, *, are_listed: bool) -> Targets:
    """Find the targets in distinct cells. Those that `are_listed` were elements of lists already."""
    if options.target_pattern:
        parts, rows = _matches(cells, options.target_pattern, label)
    else:
        parts, rows = _pieces(cells, vertices, options, are_listed)
    is_name = pc.not_equal(parts, "").to_numpy(zero_copy_only=False)
    counts = np.bincount(rows[is_name], minlength=len(cells))
    return Targets(spelt(parts.filter(is_name), options), counts, are_lists=are_listed or parts != cells)


def _pieces(cells: pa.Array, vertices: pa.Array, options: FrameOptions, are_listed: bool) -> tuple[pa.Array, Array]:
    """Split each cell that is not the name of a vertex. Return the pieces, and the cell of each."""
    separator = options.target_separator or "|"
    if not options.target_separator and (are_listed or pc.match_substring(vertices, "|").true_count):
        separator = _MARK
    lists = split(cells, separator)
    parts = lists.flatten()
    if parts != cells:
        is_vertex = pc.is_in(spelt(cells, options), vertices)
        lists = pc.if_else(is_vertex, pa.FixedSizeListArray.from_arrays(cells, 1).cast(lists.type), lists)
        parts = as_names(lists.flatten())
    return parts, pc.list_parent_indices(lists).to_numpy()


def _matches(cells: pa.Array, pattern: str, label: str) -> tuple[pa.Array, Array]:
    """Return the matches of a pattern, or of its one group, and the cell of each. Arrow's engine is RE2."""
    group = _group_to_take(pattern)
    marked = pc.replace_substring_regex(pc.replace_substring(cells, _MARK, " "), pattern, rf"{_MARK}\{group}{_MARK}")
    lists = pc.split_pattern(marked, _MARK)
    sizes = pc.list_value_length(lists).to_numpy()
    is_match = entry_places(sizes, np.zeros(len(sizes), np.int64)) % 2 == 1
    parts = as_names(lists.flatten().filter(is_match))
    filled = cells.filter(pc.not_equal(cells, ""))
    if len(filled) and not pc.not_equal(parts, "").true_count:
        raise TspmgError(
            Option("target_pattern", pattern),
            f" matches nothing in the targets of {label}, such as {listed(filled[:1])}.",
        )
    return parts, entry_rows(sizes)[is_match]


def _group_to_take(pattern: str) -> int:
    option = Option("target_pattern", pattern)
    try:
        pc.match_substring_regex("", pattern)
    except pa.ArrowInvalid as error:
        reason = str(error).removeprefix("Invalid regular expression: ")
        raise TspmgError(option, f" is not a regular expression of RE2: {reason}.") from error
    if _has_group(pattern, 2):
        raise TspmgError(option, " has several groups. Keep one around the name, and write the others as (?:...).")
    return 1 if _has_group(pattern, 1) else 0


def _has_group(pattern: str, number: int) -> bool:
    try:
        pc.replace_substring_regex("", pattern, rf"\{number}")
    except pa.ArrowInvalid:
        return False
    return True
