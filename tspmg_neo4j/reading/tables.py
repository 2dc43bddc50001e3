"""Tables of edges and tables of transactions become a graph's arrays."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa

from tspmg_neo4j.errors import TspmgError, listed
from tspmg_neo4j.graph.build import build_graph
from tspmg_neo4j.graph.columns import Coded, coded_names, united
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.monitor import Advance, Monitor
from tspmg_neo4j.reading import validation
from tspmg_neo4j.reading.held import read_held
from tspmg_neo4j.reading.options import FileOptions, FrameOptions
from tspmg_neo4j.reading.sources import Positions
from tspmg_neo4j.reading.table import Request, Source
from tspmg_neo4j.runtime.arrays import Ids, each_once

_FEW_NAMES = 10  # a frame this small may have been filtered until no edge meets a transaction


def read_tables(
    edges: Sequence[Source],
    transactions: Sequence[Source],
    positions: Positions | None,
    options: FrameOptions,
    monitor: Monitor,
) -> GraphData:
    """Read a source for each hop and each position, or one of each if there are no `positions`."""
    is_file = isinstance(options, FileOptions)
    with monitor.stage("read files" if is_file else "read frames") as advance:
        distinct = {id(source): source for source in transactions}
        read = dict(zip(distinct, read_held([*distinct.values()], options, monitor, advance), strict=True))
        held = [read[id(source)] for source in transactions]
        vertices = pa.concat_arrays([table.owners.names for table in read.values()])
        ends = each_once(lambda source: _read_edges(source, vertices, options, advance), edges)
        # The positions at which the sources and the targets of each hop's table stand.
        step = -1 if options.orientation == "REVERSE" else 1
        stands = [(hop, hop + 1)[::step] if positions else (0, 0) for hop in range(len(edges))]
        kinds = [*positions.values()] if positions else [""]
        columns = [(kind, table.owners) for kind, table in zip(kinds, held, strict=True)]
        columns += [(kinds[at], end) for own in zip(stands, ends, strict=True) for at, end in zip(*own, strict=True)]
        names, ids = _numbered(columns)
        owners, hops = ids[: len(held)], each_once(_pair, ids[len(held) :: 2], ids[len(held) + 1 :: 2])
        if not positions:
            in_edges, in_transactions = np.zeros(len(names), bool), np.arange(len(names)) < len(held[0].owners.names)
            in_edges[hops[0][0]] = in_edges[hops[0][1]] = True
            labels = edges[0].label, held[0].label
            validation.check_names_meet(names, in_edges, in_transactions, labels, 0 if is_file else _FEW_NAMES)
        tables = each_once(_pair, owners, [table.transactions for table in held])
        graph = build_graph(names, hops, tables, options.orientation, positions)
    for hop, own in enumerate(graph.edges if positions else ()):
        if not len(own.targets):
            columns_there = [
                f"{edges[hop].label} has {listed(end.names[:3])} as its {role} where {held[at].label} has "
                f"{listed(held[at].owners.names[:3])}"
                for role, end, at in zip(("sources", "targets"), ends[hop], stands[hop], strict=True)
            ]
            raise TspmgError(
                f"No edge leads from a vertex with transactions at {graph.positions[hop]} to another at "
                f"{graph.positions[hop + 1]}: {', and '.join(columns_there)}. Check the order of the tables."
            )
    return graph


def _pair(one: Any, other: Any) -> tuple[Any, Any]:
    return one, other


def _read_edges(source: Source, vertices: pa.Array, options: FrameOptions, advance: Advance) -> list[Coded]:
    batches: list[list[pa.Array]] = []
    for part in source.parts:
        with part(Request([[options.source_column], [options.target_column]], vertices)) as table:
            ends = [table.place(getattr(options, option), option) for option in ("source_column", "target_column")]
            batches += table.rows(ends, [], advance)
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(lambda end: coded_names([batch[end] for batch in batches]), (0, 1)))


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
