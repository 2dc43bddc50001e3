"""A table of edges becomes a column of sources, a column of targets, and perhaps their weights."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.errors import Option, TspmgError, listed
from tspmg_neo4j.graph.columns import TEXT, Coded, Column, as_names, as_text, coded_names, is_lists
from tspmg_neo4j.graph.weights import checked_weights
from tspmg_neo4j.monitor import Advance
from tspmg_neo4j.reading.formats.table import (
    ColumnRequest,
    Field,
    Table,
    TableSource,
    fold,
    half_empty,
    is_whole_numbers,
)
from tspmg_neo4j.reading.options import FrameOptions
from tspmg_neo4j.reading.targets import spelt, targets_in
from tspmg_neo4j.reading.validation import GO_ON
from tspmg_neo4j.runtime.arrays import Array, Floats, Mask, entry_places, entry_rows, offsets_of


class EdgeCells(NamedTuple):
    """A batch of rows as a table has them. A cell of targets is a name, a list, text with several names, or empty."""

    sources: pa.Array
    targets: pa.Array
    weights: pa.Array | None = None
    both_ways: Mask | None = None  # row → whether it says that it is undirected


class Ends(NamedTuple):
    """The edges of one table."""

    label: str
    sources: Coded
    targets: Coded
    both_ways: Mask
    weights: Floats | None
    has_unasked_weight: bool = False


def read_edges(
    source: TableSource, vertices: pa.Array, options: FrameOptions, advance: Advance, *, gaps: bool, has_kinds: bool
) -> Ends:
    """Read the edges among `vertices`. With `gaps`, a row may have no target even if no row has several.

    `has_kinds` says that equal names at the two ends need not be one vertex.
    """
    wanted = {"source_column": [options.source_column], "target_column": [options.target_column]}
    unasked = False

    def batches() -> Iterator[EdgeCells]:
        nonlocal unasked
        for part in source.parts:
            with part(ColumnRequest(wanted, vertices, "edges_header")) as table:
                if table.is_two_mode and options.check_input and not has_kinds:
                    raise _two_modes(table.label)
                unasked |= has_unasked_weight(table, options)
                yield from _cells_of(table, vertices, options, advance)

    ends = ends_of(source.label, batches(), vertices, options, gaps=gaps)
    return ends._replace(has_unasked_weight=unasked)


def weight_fields(table: Table, options: FrameOptions) -> dict[str, Field]:
    if not options.weight_column:
        return {}
    if "" in table.columns and not table.has(options.weight_column):
        raise TspmgError(
            f'There is no column "{options.weight_column}" in {table.label}, only {listed(table.columns)}. Check ',
            Option("weight_column"),
            ", or name the columns of a file that has no header with ",
            Option("edges_header"),
            ".",
        )
    return {"weights": table.field(options.weight_column, "weight_column")}


def has_unasked_weight(table: Table, options: FrameOptions) -> bool:
    return table.has("weight") and not (options.weight_column or options.count_edges)


def ends_of(label: str, batches: Iterable[EdgeCells], vertices: pa.Array, options: FrameOptions, *, gaps: bool) -> Ends:
    """Make an edge of each target of each row."""
    sources, cells, both_ways, weights, are_listed = _columns(label, batches)
    names = as_names(cells.names)
    if gaps:
        names = _without_point_zero(names, vertices)
    found = targets_in(names, vertices, options, label, are_listed=are_listed)
    empty = pc.index(names, "").as_py()
    if empty >= 0 and not (gaps or found.are_lists):
        row = int(np.argmax(cells.codes == empty))
        raise half_empty(label, row, sources.names[sources.codes[row]], options.target_column)

    rows, places = _spread(cells.codes, found.counts)
    sources = Coded(spelt(sources.names, options), sources.codes[rows])
    targets = Coded(found.names, places)
    ends = Ends(label, sources, targets, both_ways[rows], weights=None)
    if options.count_edges:
        return ends._replace(weights=np.ones(len(places)))
    if weights is None:
        return ends

    def edge_at(row: int) -> tuple[str, str]:
        return sources.names[sources.codes[row]].as_py(), targets.names[targets.codes[row]].as_py()

    weights = weights if isinstance(rows, slice) else weights.take(rows)
    return ends._replace(weights=checked_weights(weights, edge_at, label))


def _cells_of(table: Table, vertices: pa.Array, options: FrameOptions, advance: Advance) -> Iterator[EdgeCells]:
    source = table.field(options.source_column, "source_column")
    fields = {"targets": table.field(options.target_column, "target_column")} | weight_fields(table, options)
    # What a file says about directions holds unless the user has settled them.
    is_as_given = options.orientation == "NATURAL" and "orientation" in options.model_fields_set
    heeds_file = not (is_as_given or options.orientation == "UNDIRECTED")
    if heeds_file and list(map(fold, table.columns)).count("type") == 1:
        fields["types"] = table.field("type", "")._replace(only=_is_text)
    for sources, *others in table.rows([source], list(fields.values()), advance, vertices):
        cells = dict(zip(fields, others, strict=True))
        both_ways = None
        if heeds_file and table.is_undirected:
            both_ways = np.ones(len(sources), bool)
        elif "types" in cells:  # Gephi's column Type
            both_ways = pc.equal(pc.ascii_lower(as_names(cells["types"])), "undirected").to_numpy(zero_copy_only=False)
        yield EdgeCells(sources, cells["targets"], cells.get("weights"), both_ways)


class _Columns(NamedTuple):
    """All the batches of a table, with a row for each element of a list of targets."""

    sources: Coded
    cells: Coded
    both_ways: Mask
    weights: Column | None
    are_listed: bool


def _columns(label: str, batches: Iterable[EdgeCells]) -> _Columns:
    sources = []
    targets = []
    weights = []
    both_ways = [np.zeros(0, bool)]
    are_listed = False
    for batch in batches:
        if is_lists(batch.targets):
            batch = _flattened(label, batch)
            are_listed = True
        sources.append(batch.sources)
        targets.append(batch.targets if is_whole_numbers(batch.targets) else as_text(batch.targets))
        both_ways.append(np.zeros(len(batch.sources), bool) if batch.both_ways is None else batch.both_ways)
        if batch.weights is not None:
            weights.append(batch.weights)
    with ThreadPoolExecutor(2) as pool:
        coded_sources, coded_targets = pool.map(coded_names, (sources, targets))
    if len({column.type for column in weights}) > 1:
        weights = [as_text(column) for column in weights]
    joined = pa.chunked_array(weights) if weights else None
    return _Columns(coded_sources, coded_targets, np.concatenate(both_ways), joined, are_listed)


def _flattened(label: str, batch: EdgeCells) -> EdgeCells:
    """A row's weight holds for each of its targets, unless it is a list with one for each."""
    rows = pc.list_parent_indices(batch.targets).to_numpy()
    weights = batch.weights
    if weights is not None and is_lists(weights):
        sizes = [pc.list_value_length(lists).fill_null(0) for lists in (weights, batch.targets)]
        uneven = batch.sources.filter(pc.not_equal(*sizes))
        if len(uneven):
            raise TspmgError(f"The row of {listed(uneven[:1])} in {label} must have as many weights as targets.")
        weights = weights.flatten()
    elif weights is not None:
        weights = weights.take(rows)
    both_ways = None if batch.both_ways is None else batch.both_ways[rows]
    return EdgeCells(batch.sources.take(rows), batch.targets.flatten(), weights, both_ways)


def _without_point_zero(names: pa.Array, vertices: pa.Array) -> pa.Array:
    """pandas writes a column of integers with a gap as floats."""
    are_floats = pc.match_substring_regex(names, r"^(\d{1,15}\.0)?$").false_count == 0
    if are_floats and not pc.is_in(names, vertices).true_count:
        return pc.utf8_slice_codeunits(names, 0, -2)
    return names


def _spread(cells: Array, counts: Array) -> tuple[Array | slice, Array]:
    """Return the row of each edge and the place of its target, where the c-th distinct cell has `counts[c]` targets."""
    if (counts == 1).all():
        return slice(None), cells
    return entry_rows(counts[cells]), entry_places(counts[cells], offsets_of(counts)[cells])


def _is_text(column: pa.Array) -> bool:
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    return kind in (pa.string(), TEXT)


def _two_modes(label: str) -> TspmgError:
    return TspmgError(
        f"{label} has two kinds of vertex, which are both numbered from 1. Name the kinds with ",
        Option("positions"),
        ", and give each its own transactions.",
        *GO_ON,
    )
