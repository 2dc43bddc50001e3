"""Looks into why the ends of edges have no transactions: the names may be written in two ways, or not be split."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.errors import Option, TspmgError, Words, listed
from tspmg_neo4j.graph.columns import folded, lost_digits
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.reading.options import FileOptions, FrameOptions
from tspmg_neo4j.reading.validation import FOLD, GO_ON, MANY_ROWS, MARKS, NEARLY_ALL, matching
from tspmg_neo4j.runtime.arrays import Ids, Mask

_FEW_NAMES = 10  # a frame this small may have been filtered until no edge meets a transaction
_AROUND_A_NAME = r"""^(c\()?[\s\[{<"']*|["']\)$|[\s\]}>"',;]*$"""

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?$"
_ROUNDED = r"^\d[.,]\d+[eE]\+?(1[1-9]|2\d)$"  # as Excel shows a long number
_THOUSANDS = r"^[1-9]\d{0,2}([,.' ]\d{3})+$"
_FULL_WIDTH = "[\uff10-\uff19]"
_NO_PLAIN_INTEGER = rf"^([+0.][\d.]|[+-]?\d+[.,' eE])|{_FULL_WIDTH}"
_VERSION = re.compile(r"(0|[1-9]\d?)\.[1-9]0?")  # 3.1 and 3.10 are two versions, or two sections
_FEW_VERSIONS = 2

Labels = tuple[str, str]  # of the edges, and of the transactions


class End(NamedTuple):
    """The sources or the targets of a hop."""

    ids: Ids
    holds: Mask  # name → whether it has transactions at this end
    label: str  # of the table of those


def among(count: int, *ids: Ids) -> Mask:
    mask = np.zeros(count, bool)
    for own in ids:
        mask[own] = True
    return mask


def check_ends(
    label: str, names: pa.Array, sources: End, targets: End, options: FrameOptions, told: Monitor | None
) -> None:
    """Refuse what has a likely cause. Other lost edges are `told` to a monitor, or refused if they are nearly all."""
    is_one_table = sources.holds is targets.holds
    if is_one_table:
        sides = [(targets, among(len(names), sources.ids, targets.ids))]
    else:
        sides = [(end, among(len(names), end.ids)) for end in (sources, targets)]
    example = ""
    for end, in_edges in sides:
        missing = names.filter(in_edges & ~end.holds)
        vertices = names.filter(end.holds)
        if options.fold_case is None:
            _check_case(missing, vertices, (label, end.label))
        if options.check_input:
            _check_numbers(names, in_edges, end.holds, (label, end.label))
        if options.check_input and end is targets and not options.target_pattern:
            _check_split(missing, vertices, label, options)
        if not len(missing):
            continue
        example = f"{label} has {listed(missing[:4], 3)}, but {end.label} has {listed(vertices[:4], 3)}"
        is_small_frame = not isinstance(options, FileOptions) and min(len(missing), len(vertices)) <= _FEW_NAMES
        are_apart = is_one_table and not is_small_frame and not (in_edges & end.holds).any()
        if are_apart and options.check_input and not told:
            raise TspmgError(
                f"No name is in both tables: {example}. Check the columns, and write the names the same way.", *GO_ON
            )
    if not example:
        return
    count = len(sources.ids)
    lost = np.count_nonzero(~(sources.holds[sources.ids] & targets.holds[targets.ids]))
    summary = f"{lost:,} of {count:,} edges name a vertex that has no transactions"
    if told:
        told.note(f"{summary}, and are set aside.")
    elif options.check_input and count > MANY_ROWS and lost > NEARLY_ALL * count:
        raise TspmgError(f"{summary}: {example}. Check the columns, and how names are written.", *GO_ON)


def _check_case(missing: pa.Array, vertices: pa.Array, labels: Labels) -> None:
    """Refuse an edge whose end is a vertex in all but its case."""
    if not len(missing):
        return
    twins = vertices.take(pc.index_in(folded(missing), folded(vertices)))
    at = pc.index(twins.is_valid(), True).as_py()
    if at >= 0:
        raise TspmgError(
            f"An edge in {labels[0]} names {listed([missing[at]])} where {labels[1]} has {listed([twins[at]])}. ", *FOLD
        )


def _check_split(missing: pa.Array, vertices: pa.Array, label: str, options: FrameOptions) -> None:
    """Refuse targets that name no vertex, but would if they were split at a mark that no vertex has in its name."""
    for mark in dict.fromkeys(("|", *MARKS, options.separator)):
        cells = missing.filter(pc.match_substring(missing, mark))
        if not len(cells) or pc.match_substring(vertices, mark).true_count:
            continue
        lists = pc.split_pattern(cells, mark)
        parts = pc.replace_substring_regex(lists.flatten(), _AROUND_A_NAME, "")
        hits = pc.is_in(folded(parts), folded(vertices))
        # "New York" is no list just because there is a "York", nor "Smith, J" because there is a "Smith".
        is_in_names = mark == " " or (mark == "," and options.separator.strip() != ",")
        if pc.count_distinct(parts.filter(hits)).as_py() >= (2 if is_in_names else 1):
            with_hits = cells.take(pc.list_parent_indices(lists).filter(hits))
            raise TspmgError(
                f"The target {listed(with_hits[:1])} in {label} names no vertex, but a part of it does. Set ",
                *_how_to_split(with_hits, mark, options),
                *GO_ON,
            )


def _how_to_split(cells: pa.Array, mark: str, options: FrameOptions) -> Words:
    by_pattern: Words = [
        Option("target_pattern"),
        r" to a regular expression for a name, such as 10\.\d+/[^\s;]+ for DOIs.",
    ]
    is_prose = mark == " " and len(matching(cells, "[,;] ")) > 0
    if is_prose or options.target_separator:
        return by_pattern
    return [Option("target_separator", mark), " if that is a list, or ", *by_pattern]


def _check_numbers(names: pa.Array, in_edges: Mask, in_transactions: Mask, labels: Labels) -> None:
    """Refuse tables that spell one number in two ways, or that have rounded a long one."""
    odd = pc.match_substring_regex(names, _NO_PLAIN_INTEGER).to_numpy(zero_copy_only=False)
    if not odd.any():
        return
    rounded = matching(names.filter(odd), _ROUNDED)
    if len(rounded):
        raise TspmgError(*lost_digits(rounded[0]).args, *GO_ON)
    missing = in_edges & ~in_transactions
    # R and Excel write 100000 as 1e+05, in some rows only, so such a name is suspect even if its twin is in both.
    unlinked = matching(names.filter(odd & in_transactions & ~in_edges), rf"\d[eE][+-]|{_FULL_WIDTH}")
    for of_edges, of_transactions in (
        (names.filter(missing & odd), names.filter(in_transactions)),
        (names.filter(missing), names.filter(in_transactions & odd)),
        (names.filter(in_edges), unlinked),
    ):
        twins = _same_numbers(of_edges, of_transactions, _decimals) or _same_numbers(
            of_edges, of_transactions, _grouped
        )
        sure = [pair for pair in twins if not all(map(_VERSION.fullmatch, pair))]
        if sure or len(twins) > _FEW_VERSIONS:
            one, other = (sure or twins)[0]
            raise TspmgError(
                f"One number is written in two ways: {labels[0]} has {listed([one])} where {labels[1]} has "
                f"{listed([other])}. Names are compared as text, so write them the same way.",
                *GO_ON,
            )


def _same_numbers(left: pa.Array, right: pa.Array, as_numbers: Callable[[pa.Array], pa.Array]) -> list[tuple[str, str]]:
    """Return the pairs of a name from each side that are one number."""
    if not len(left) or not len(right):
        return []
    left_numbers = as_numbers(left)
    right_numbers = as_numbers(right)
    places = pc.index_in(left_numbers.cast(pa.float64()), right_numbers.cast(pa.float64()), skip_nulls=True)
    pairs = []
    for at in pc.indices_nonzero(places.is_valid()).to_pylist():
        twin = places[at].as_py()
        if Decimal(left_numbers[at].as_py()) == Decimal(right_numbers[twin].as_py()):  # long ones are equal as floats
            pairs.append((left[at].as_py(), right[twin].as_py()))
        if len(pairs) > _FEW_VERSIONS:
            break
    return pairs


def _decimals(names: pa.Array) -> pa.Array:
    """Return each name as the text of a number, or null if it is none."""
    names = pc.utf8_normalize(names, "NFKC")
    return pc.if_else(pc.match_substring_regex(names, _NUMBER), names, None)


def _grouped(names: pa.Array) -> pa.Array:
    """The same, but 704.001 is 704001."""
    digits = pc.replace_substring_regex(names, r"\D", "")
    return _decimals(pc.if_else(pc.match_substring_regex(names, _THOUSANDS), digits, names))
