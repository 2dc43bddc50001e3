"""A table of edges becomes a column of sources and a column of targets."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.graph.cells import split
from tspmg_neo4j.graph.columns import TEXT, Coded, as_names, as_text, coded_names, folded, is_lists
from tspmg_neo4j.monitor import Advance
from tspmg_neo4j.reading.formats.table import ColumnRequest, TableSource, half_empty
from tspmg_neo4j.reading.options import FrameOptions
from tspmg_neo4j.runtime.arrays import Array, Mask, entry_places, entry_rows, offsets_of

_BOTH_WAYS = pa.array(["undirected", "mutual"], TEXT)  # in Gephi's column Type


class Ends(NamedTuple):
    label: str
    sources: Coded
    targets: Coded
    both_ways: Mask  # edge → whether its row says that it is undirected


def read_edges(source: TableSource, vertices: pa.Array, options: FrameOptions, advance: Advance, *, gaps: bool) -> Ends:
    """Read the edges among `vertices`. With `gaps`, a row may have no target even if no row has several."""
    wanted = {option: [getattr(options, option)] for option in ("source_column", "target_column")}
    is_as_given = options.orientation == "NATURAL" and "orientation" in options.model_fields_set

    def batches() -> Iterator[list[pa.Array]]:
        for part in source.parts:
            with part(ColumnRequest(wanted, vertices, "edges_header")) as table:
                fields = [table.field(name, option) for option, (name,) in wanted.items()]
                if sum(column.strip().lower() == "type" for column in table.columns) == 1 and not is_as_given:
                    fields.append(table.field("type", "")._replace(only=_is_text))
                yield from table.rows(fields[:1], fields[1:], advance, vertices)

    return ends_of(source.label, batches(), vertices, options, gaps=gaps)


def ends_of(
    label: str, batches: Iterable[list[pa.Array]], vertices: pa.Array, options: FrameOptions, *, gaps: bool
) -> Ends:
    """Take batches of sources, targets and perhaps types. A target is a name, a list, joined text or nothing."""
    columns: list[list[pa.Array]] = [[], []]
    flags, has_lists = [np.zeros(0, bool)], False
    for sources, targets, *types in batches:
        both_ways = _are_undirected(*types) if types else np.zeros(len(sources), bool)
        if is_lists(targets):
            rows = pc.list_parent_indices(targets).to_numpy()
            sources, targets, both_ways, has_lists = sources.take(rows), targets.flatten(), both_ways[rows], True
        columns[0].append(sources)
        columns[1].append(targets if pa.types.is_integer(targets.type) and not targets.null_count else as_text(targets))
        flags.append(both_ways)
    with ThreadPoolExecutor(2) as pool:
        sources, cells = pool.map(coded_names, columns)
    columns.clear()
    spelt: Callable[[pa.Array], pa.Array] = folded if options.fold_case else lambda names: names
    sources, names = Coded(spelt(sources.names), sources.codes), as_names(cells.names)
    if gaps and pc.match_substring_regex(names, r"^(\d{1,15}\.0)?$").false_count == 0:
        # pandas writes a column of integers with a gap as floats.
        names = names if pc.is_in(names, vertices).true_count else pc.utf8_slice_codeunits(names, 0, -2)
    # A cell is split unless it names a vertex. The separator of items does not split what vertices have in their names.
    separator = options.target_separator or options.separator
    if not options.target_separator and (has_lists or pc.match_substring(vertices, separator).true_count):
        separator = "\0"
    lists = split(names, separator)
    if (parts := lists.flatten()) != names:
        is_name = pc.is_in(spelt(names), vertices)
        lists = pc.if_else(is_name, pa.FixedSizeListArray.from_arrays(names, 1).cast(lists.type), lists)
        parts = as_names(lists.flatten())
        gaps = gaps or parts != names
    if not (gaps or has_lists) and (at := pc.index(names, "").as_py()) >= 0:
        row = int(np.argmax(cells.codes == at))
        raise half_empty(label, row, sources.names[sources.codes[row]], options.target_column)
    is_kept = pc.not_equal(parts, "").to_numpy(zero_copy_only=False)
    counts = np.bincount(pc.list_parent_indices(lists).to_numpy()[is_kept], minlength=len(names))
    rows, codes = _spread(cells.codes, counts)
    targets = Coded(spelt(parts.filter(is_kept)), codes)
    return Ends(label, Coded(sources.names, sources.codes[rows]), targets, np.concatenate(flags)[rows])


def _is_text(column: pa.Array) -> bool:
    return (column.type.value_type if pa.types.is_dictionary(column.type) else column.type) in (pa.string(), TEXT)


def _are_undirected(types: pa.Array) -> Mask:
    return pc.is_in(pc.ascii_lower(as_names(types)), _BOTH_WAYS).to_numpy(zero_copy_only=False)


def _spread(cells: Array, counts: Array) -> tuple[Array | slice, Array]:
    """Return the row of each edge and the place of its target, where the c-th distinct cell has `counts[c]` targets."""
    if (counts == 1).all():
        return slice(None), cells
    return entry_rows(counts[cells]), entry_places(counts[cells], offsets_of(counts)[cells])
