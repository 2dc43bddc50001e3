"""Tables of edges and tables of transactions become a graph's arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tspmg_neo4j.errors import Option, TspmgError, listed
from tspmg_neo4j.graph.build import EdgeRows, build_graph
from tspmg_neo4j.graph.columns import Coded, united
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.hierarchy import broadened
from tspmg_neo4j.graph.weights import unasked_weight_note
from tspmg_neo4j.monitor import Advance, Monitor
from tspmg_neo4j.reading import validation
from tspmg_neo4j.reading.broader import parent_pairs
from tspmg_neo4j.reading.edges import Ends, ends_of, read_edges
from tspmg_neo4j.reading.formats.table import TableSource
from tspmg_neo4j.reading.lost_edges import End, among, check_ends
from tspmg_neo4j.reading.options import FileOptions, FrameOptions
from tspmg_neo4j.reading.records import Records
from tspmg_neo4j.reading.sources import Positions
from tspmg_neo4j.reading.spelling import Spelling
from tspmg_neo4j.reading.transactions import TransactionTable, read_transactions
from tspmg_neo4j.runtime.arrays import Ids, each_once


class _Numbered(NamedTuple):
    """All names, and the columns of all tables as places among them."""

    names: pa.Array
    owners: list[Ids]  # for each position
    sources: list[Ids]  # for each hop
    targets: list[Ids]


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
        records = {id(source): Records(source, options, is_alone=not edges) for source in transactions}
        read = read_transactions([own.source for own in records.values()], options, monitor, advance)
        by_source = dict(zip(records, read, strict=True))
        tables = [by_source[id(source)] for source in transactions]

        vertices = pa.concat_arrays([table.owners.names for table in read])
        if edges:
            hops = _read_hops(edges, transactions, vertices, options, advance, has_kinds=bool(positions))
        else:
            hops = [_own_edges(records[id(transactions[0])], vertices, options, monitor)]
        stands = _stands(len(hops), positions, options)
        ids = _numbered(tables, hops, stands, positions)
        _check_hops(tables, hops, stands, ids, options, told=monitor if is_view or not edges else None)

        rows = each_once(_edge_rows, hops, ids.sources, ids.targets)
        held = each_once(lambda owners, table: (owners, table.transactions), ids.owners, tables)
        graph = build_graph(ids.names, rows, held, options.orientation, positions)
    if options.fold_case is None and not options.text_column:
        validation.check_items_case(graph.transactions, tables[0].label if len(read) == 1 else "the transactions")
    if positions:
        _require_edges(graph, hops)
    if options.broader:
        graph = _with_parents(graph, options.broader, options, monitor)
    return _with_notes(graph, list(records.values()), hops, monitor)


def _read_hops(
    edges: Sequence[TableSource],
    transactions: Sequence[TableSource],
    vertices: pa.Array,
    options: FrameOptions,
    advance: Advance,
    has_kinds: bool,
) -> list[Ends]:
    gaps = edges[0].identity == transactions[0].identity  # a row of transactions need not have a target
    return each_once(lambda hop: read_edges(hop, vertices, options, advance, gaps=gaps, has_kinds=has_kinds), edges)


def _own_edges(records: Records, vertices: pa.Array, options: FrameOptions, monitor: Monitor) -> Ends:
    label = records.source.label
    ends = ends_of(label, records.edges, vertices, options, gaps=True)
    records.edges.clear()
    if not len(ends.targets.codes):
        monitor.note(
            f'No row of {label} has a target under "{options.target_column}", so the graph has no edges. '
            f"For paths, set {Option('target_column')} or give a table of edges."
        )
    return ends._replace(has_unasked_weight=records.has_unasked_weight)


def _stands(hop_count: int, positions: Positions | None, options: FrameOptions) -> list[tuple[int, int]]:
    """Return the positions at which the sources and the targets of each hop's table stand."""
    if not positions:
        return [(0, 0)]
    if options.orientation == "REVERSE":
        return [(hop + 1, hop) for hop in range(hop_count)]
    return [(hop, hop + 1) for hop in range(hop_count)]


def _numbered(
    tables: list[TransactionTable], hops: list[Ends], stands: list[tuple[int, int]], positions: Positions | None
) -> _Numbered:
    """Equal names are one vertex only within a kind. A column that is given twice becomes the same array."""
    kinds = list(positions.values()) if positions else [""]
    owners = [(kind, table.owners) for kind, table in zip(kinds, tables, strict=True)]
    sources = [(kinds[leaving], hop.sources) for (leaving, _), hop in zip(stands, hops, strict=True)]
    targets = [(kinds[arriving], hop.targets) for (_, arriving), hop in zip(stands, hops, strict=True)]
    names: list[pa.Array] = []
    ids: dict[tuple[str, int], Ids] = {}
    for kind in dict.fromkeys(kinds):
        own = {id(column): column for other, column in owners + sources + targets if other == kind}
        distinct, codes = united(list(own.values()))
        first = sum(map(len, names))
        for key, numbers in zip(own, codes, strict=True):
            ids[kind, key] = numbers + first if first else numbers
        names.append(distinct)

    def ids_of(columns: list[tuple[str, Coded]]) -> list[Ids]:
        return [ids[kind, id(column)] for kind, column in columns]

    return _Numbered(pa.concat_arrays(names), ids_of(owners), ids_of(sources), ids_of(targets))


def _check_hops(
    tables: list[TransactionTable],
    hops: list[Ends],
    stands: list[tuple[int, int]],
    ids: _Numbered,
    options: FrameOptions,
    told: Monitor | None,
) -> None:
    holds = each_once(lambda owners: among(len(ids.names), owners), ids.owners)
    for at, (leaving, arriving) in enumerate(stands):
        sources = End(ids.sources[at], holds[leaving], tables[leaving].label)
        targets = End(ids.targets[at], holds[arriving], tables[arriving].label)
        check_ends(hops[at].label, ids.names, sources, targets, options, told)


def _edge_rows(hop: Ends, sources: Ids, targets: Ids) -> EdgeRows:
    """Add the reverse of each row that says that it is undirected."""
    weights = hop.weights
    if hop.both_ways.any():
        turned = hop.both_ways & (sources != targets)
        sources, targets = np.r_[sources, targets[turned]], np.r_[targets, sources[turned]]
        weights = None if weights is None else np.r_[weights, weights[turned]]
    return (sources, targets) if weights is None else (sources, targets, weights)


def _require_edges(graph: GraphData, hops: list[Ends]) -> None:
    for at, hop in enumerate(hops):
        if not len(graph.edges[at].targets):
            raise TspmgError(
                f"No edge leads from a vertex with transactions at {graph.positions[at]} to another at "
                f"{graph.positions[at + 1]}: {hop.label} has {listed(hop.sources.names[:3])} as its sources and "
                f"{listed(hop.targets.names[:3])} as its targets. Check the order of the tables and of their columns."
            )


def _with_parents(
    graph: GraphData, broader: Mapping[str, Sequence[str]] | Path, options: FrameOptions, monitor: Monitor
) -> GraphData:
    encoding = getattr(options, "encoding", None)
    children, parents = parent_pairs(broader, Spelling(options.fold_case, options.synonyms, encoding), encoding)
    graph = broadened(graph, children, parents)
    if graph.transactions.ancestors is None:
        monitor.note(
            f"No item has a parent: {Option('broader')} has {listed(children[:3])}, and the transactions have "
            f"{listed(graph.transactions.items[:3])}."
        )
    return graph


def _with_notes(graph: GraphData, records: list[Records], hops: list[Ends], monitor: Monitor) -> GraphData:
    """Count the records that were set aside, and tell the user of them and of weights that were not read."""
    repeated = sum(own.repeated for own in records)
    unnamed = sum(own.unnamed for own in records)
    if repeated:
        monitor.note(f"Records that equal one in another file are set aside: {repeated:,}.")
    if unnamed:
        monitor.note(f"Records that have no name are set aside: {unnamed:,}.")
    weighable = [hop.label for hop in hops if hop.has_unasked_weight]
    if weighable:
        label = "the table" if weighable[0].startswith("the edges") else weighable[0]
        monitor.note(unasked_weight_note(label, "weight_column"))
    return replace(graph, read=replace(graph.read, repeated_records=repeated, unnamed_records=unnamed))
