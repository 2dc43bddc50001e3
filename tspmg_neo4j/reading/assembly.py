"""Tables of edges and tables of transactions become a graph's arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from tspmg_neo4j.errors import TspmgError, listed
from tspmg_neo4j.graph.build import build_graph
from tspmg_neo4j.graph.columns import Coded, united
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.reading import validation
from tspmg_neo4j.reading.edges import Ends, ends_of, read_edges
from tspmg_neo4j.reading.formats.table import TableSource
from tspmg_neo4j.reading.options import FileOptions, FrameOptions
from tspmg_neo4j.reading.sources import Positions
from tspmg_neo4j.reading.transactions import Held, read_held
from tspmg_neo4j.runtime.arrays import Ids, Mask, each_once

_FEW_NAMES = 10  # a frame this small may have been filtered until no edge meets a transaction


def read_tables(
    edges: Sequence[TableSource],
    transactions: Sequence[TableSource],
    positions: Positions | None,
    options: FrameOptions,
    monitor: Monitor,
    *,
    is_view: bool = False,
) -> GraphData:
    """Read a source for each hop and each position, or one of each if there are no `positions`.

    With no `edges`, the rows of the transactions name their own targets. Those, and the edges of a view, often lead
    outside, so the edges that are lost are then only reported.
    """
    with monitor.stage("read files" if isinstance(options, FileOptions) else "read frames") as advance:
        distinct = {id(source): source for source in transactions}
        tables = read_held([*distinct.values()], options, monitor, advance, with_targets=not edges)
        held = [tables[[*distinct].index(id(source))] for source in transactions]
        vertices = pa.concat_arrays([table.owners.names for table in tables])
        is_single = not edges or edges[0].identity == transactions[0].identity
        hops = each_once(lambda source: read_edges(source, vertices, options, advance, gaps=is_single), edges)
        hops = hops or [ends_of(held[0].label, held[0].take_edges(), vertices, options, gaps=True)]
        # The positions at which the sources and the targets of each hop's table stand.
        step = -1 if options.orientation == "REVERSE" else 1
        stands = [(hop, hop + 1)[::step] if positions else (0, 0) for hop in range(len(hops))]
        kinds = [*positions.values()] if positions else [""]
        columns = [(kind, table.owners) for kind, table in zip(kinds, held, strict=True)]
        for (leaving, arriving), hop in zip(stands, hops, strict=True):
            columns += [(kinds[leaving], hop.sources), (kinds[arriving], hop.targets)]
        names, ids = _numbered(columns)
        owners, sources, targets = ids[: len(held)], ids[len(held) :: 2], ids[len(held) + 1 :: 2]
        holds = each_once(lambda own: _among(len(names), own), owners)
        for hop, (leaving, arriving), *ends in zip(hops, stands, sources, targets, strict=True):
            sides = [(ends[0], holds[leaving], held[leaving]), (ends[1], holds[arriving], held[arriving])]
            _check_ends(hop, names, sides, options, monitor if is_view or not edges else None)
        pairs = each_once(_both_ways, hops, sources, targets)
        graph = build_graph(
            names, pairs, each_once(_pair, owners, [own.transactions for own in held]), options.orientation, positions
        )
    if options.fold_case is None and not options.text_column:
        validation.check_items_case(graph.transactions, held[0].label if len(tables) == 1 else "the transactions")
    for at in (at for at, own in enumerate(graph.edges) if positions and not len(own.targets)):
        raise TspmgError(
            f"No edge leads from a vertex with transactions at {graph.positions[at]} to another at "
            f"{graph.positions[at + 1]}: {hops[at].label} has {listed(hops[at].sources.names[:3])} as its sources and "
            f"{listed(hops[at].targets.names[:3])} as its targets. Check the order of the tables and of their columns."
        )
    return graph


def _pair(one: Any, other: Any) -> tuple[Any, Any]:
    return one, other


def _both_ways(hop: Ends, sources: Ids, targets: Ids) -> tuple[Ids, Ids]:
    if not hop.both_ways.any():
        return sources, targets
    return np.r_[sources, targets[hop.both_ways]], np.r_[targets, sources[hop.both_ways]]


def _among(count: int, *ids: Ids) -> Mask:
    mask = np.zeros(count, bool)
    for own in ids:
        mask[own] = True
    return mask


def _check_ends(
    hop: Ends, names: pa.Array, sides: list[tuple[Ids, Mask, Held]], options: FrameOptions, told: Monitor | None
) -> None:
    """Look into why the ends of edges have no transactions. Lost edges are `told` to a monitor, or else may be refused.

    A side has the ends, a mask of the vertices that hold transactions there, and the table of those.
    """
    (sources, leaving, _), (targets, arriving, last) = sides
    lost = 0 if (leaving & arriving).all() else np.count_nonzero(~(leaving[sources] & arriving[targets]))
    example = ""
    for ends, holds, table in sides[leaving is arriving :]:
        own = _among(len(names), sources, targets) if leaving is arriving else _among(len(names), ends)
        labels = hop.label, table.label
        missing, vertices = names.filter(own & ~holds), names.filter(holds)
        if options.fold_case is None:
            validation.check_names_case(missing, vertices, labels)
        if options.check_input:
            validation.check_numbers(names, own, holds, labels)
        if options.check_input and table is last:
            validation.check_targets_split(missing, vertices, hop.label)
        if len(missing):
            example = f"{hop.label} has {listed(missing[:4], 3)}, but {table.label} has {listed(vertices[:4], 3)}"
            few = 0 if isinstance(options, FileOptions) else _FEW_NAMES
            are_apart = len(missing) > few and (len(vertices) > few or not few) and not (own & holds).any()
            if are_apart and leaving is arriving and options.check_input and not told:
                raise TspmgError(
                    f"No name is in both tables: {example}. Check the columns, and write the names the same way.",
                    *validation.GO_ON,
                )
    summary = f"{lost:,} of {len(sources):,} edges name a vertex that has no transactions"
    if told and lost:
        told.note(f"{summary}, and are set aside.")
    elif options.check_input and len(sources) > validation.MANY_ROWS and lost > validation.NEARLY_ALL * len(sources):
        raise TspmgError(f"{summary}: {example}. Check the columns, and how names are written.", *validation.GO_ON)


def _numbered(columns: list[tuple[str, Coded]]) -> tuple[pa.Array, list[Ids]]:
    """Number the names in columns of several kinds. Equal names are one vertex only within a kind."""
    names: list[pa.Array] = []
    ids: dict[tuple[str, int], Ids] = {}
    for kind in dict.fromkeys(kind for kind, _ in columns):
        own = {(kind, id(column)): column for other, column in columns if other == kind}
        distinct, codes = united([*own.values()])
        first = sum(map(len, names))
        ids |= {key: numbers + first if first else numbers for key, numbers in zip(own, codes, strict=True)}
        names.append(distinct)
    return pa.concat_arrays(names), [ids[kind, id(column)] for kind, column in columns]
