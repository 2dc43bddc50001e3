"""A view becomes a graph's arrays."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.database.describing.checks import quoting_privately
from tspmg_neo4j.database.describing.naming import Naming
from tspmg_neo4j.database.describing.routes import Element, route_words
from tspmg_neo4j.database.describing.view_cypher import VertexLayout, ViewDefinition
from tspmg_neo4j.database.projecting.footprint import TRANSACTION_BYTES, Footprint
from tspmg_neo4j.database.projecting.joins import Joiner
from tspmg_neo4j.database.projecting.pages import Page, element_ids, faults_traced, read_pages
from tspmg_neo4j.database.projecting.parents import parent_names
from tspmg_neo4j.database.projecting.transaction_arrays import CellPage, gather, joined, joined_text
from tspmg_neo4j.database.session.held_ids import ids_held
from tspmg_neo4j.errors import Option, Private, TspmgError
from tspmg_neo4j.graph.build import EdgeRows, build_graph
from tspmg_neo4j.graph.chains import Chain, Matches
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.passages import Passages
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.reading import pipeline, validation
from tspmg_neo4j.reading.pipeline import TransactionRows
from tspmg_neo4j.runtime.arrays import Array, Floats, each_once, entry_places, offsets_of

Pairs = tuple[Array, Array]
_MEMBER_BYTES = 12  # at the peak, for each item in a transaction


@dataclass
class _Vertices:
    """What was read with the vertices of a layout. Nodes have the numbers of the `Joiner`."""

    nodes: Array
    keys: pa.Array
    sources: Array
    targets: pa.ChunkedArray  # keys
    weights: Floats  # if the layout's edges have any
    rows: TransactionRows | None  # unless they are read from their holders


def project(definition: ViewDefinition, monitor: Monitor, footprint: Footprint) -> GraphData:
    """Read a checked view. The vertices of each kind are in the order of their keys, wherever the server keeps them."""
    projection = _Projection(definition, monitor, footprint)
    with ids_held(definition.layouts[0].connection), faults_traced(*definition.layouts):
        projection.read()
    return projection.graph()


class _Projection:
    """`read` asks the database for everything, and `graph` then puts it together."""

    def __init__(self, definition: ViewDefinition, monitor: Monitor, footprint: Footprint) -> None:
        self._definition = definition
        self._monitor = monitor
        self._footprint = footprint
        keys = {label: key for layout in definition.layouts for label, key in layout.naming.keys}
        self._joiner = Joiner(definition.layouts[0].connection, footprint, keys)

    def read(self) -> None:
        layouts = self._definition.layouts
        self._vertices = self._read_vertices()
        with self._monitor.stage("project"):
            self._hops = [self._read_hop(at) for at in range(len(self._definition.hops))]
            self._inner = np.unique(joined(links.targets for chain, _ in self._hops for links in chain.steps[:-1]))
            self._inner_names = self._joiner.names(self._inner, dict(self._definition.passed_keys))
            self._holders = {
                layout: self._read_holders(layout, own.nodes) for layout, own in self._vertices.items() if not own.rows
            }
            self._children, self._parents = parent_names(layouts, self._joiner)
        self._tables = self._read_tables()

    def graph(self) -> GraphData:
        definition = self._definition
        tables = [own.rows for own in self._vertices.values() if own.rows]
        pipeline.finish([*tables, *self._tables.values()], self._monitor)
        with self._monitor.stage("project"):
            keys, names, numbers = _number(self._vertices, len(self._joiner))
            edges = [self._edge_rows(at, numbers) for at in range(len(self._hops))] or [self._own_edges(keys, numbers)]
            by_layout = {layout: self._held(layout, numbers) for layout in self._vertices}
            held = [by_layout[layout] for layout in definition.layouts]
            kinds = {name: definition.at(at).naming.kind for at, name in enumerate(definition.positions)}
            graph = build_graph(names, each_once(_known, edges), held, definition.orientation, kinds)
            _check_hops(definition, graph, [matches for _, matches in self._hops])
            _check_case(definition, graph.transactions)
            if len(self._inner):
                kept = np.unique(joined(owners for owners, _ in by_layout.values()))
                graph = replace(graph, passages=self._passages(numbers, kept))
            if len(self._children):
                from tspmg_neo4j.graph.hierarchy import broadened  # it imports SciPy

                graph = broadened(graph, self._children, self._parents)
        return graph

    def _read_vertices(self) -> dict[VertexLayout, _Vertices]:
        """Read each layout's vertices, with their transactions if nothing is gained by reading those apart."""
        read: dict[tuple[Element, Naming], _Vertices] = {}
        for layout in self._definition.layouts:
            if (layout.vertex, layout.naming) in read:
                continue
            with self._monitor.stage("project"):
                nodes = np.flatnonzero(self._joiner.among(self._joiner.number(element_ids(layout))))
            together = layout.is_simple and not self._definition.positions
            holders = bool(layout.via) and not layout.on
            pages, rows = self._read_nodes(layout, nodes, cells=together, holders=holders, is_whole=together)
            read[layout.vertex, layout.naming] = _Vertices(
                nodes[joined(page.nodes for page in pages)],
                joined_text(page.keys for page in pages),
                nodes[joined(page.sources for page in pages)],
                pa.chunked_array([page.targets for page in pages], TEXT),
                joined(page.weights for page in pages),
                rows,
            )
        return {layout: read[layout.vertex, layout.naming] for layout in self._definition.layouts}

    def _read_hop(self, at: int) -> tuple[Chain, Matches]:
        starts, ends = (self._vertices[self._definition.at(position)].nodes for position in (at, at + 1))
        return self._joiner.hop(self._definition.hops[at], starts, ends, self._is_weighted(at))

    def _is_weighted(self, hop: int) -> bool:
        return self._definition.count_edges or any(step.weight for step in self._definition.hops[hop])

    def _read_holders(self, layout: VertexLayout, nodes: Array) -> Pairs:
        """Return each vertex with each node from which `layout.at_holders()` reads its transactions."""
        pairs = self._joiner.matches(layout.via, nodes) if layout.via and not layout.on else (nodes, nodes)
        if len(layout.storage.items_via) > 1:  # the server will join these, so a hub must be refused first
            self._joiner.check_for_server(layout.storage.items_via, np.unique(pairs[1]))
        return pairs

    def _read_tables(self) -> dict[VertexLayout, TransactionRows]:
        """Read each holder once, however many vertices and positions reach it."""
        tables = {}
        for own in dict.fromkeys(layout.at_holders() for layout in self._holders):
            holders = joined(pairs[1] for layout, pairs in self._holders.items() if layout.at_holders() == own)
            _, rows = self._read_nodes(own, np.flatnonzero(self._joiner.among(holders)), cells=True, holders=not own.on)
            assert rows
            tables[own] = rows
        return tables

    def _read_nodes(
        self, layout: VertexLayout, nodes: Array, *, cells: bool, holders: bool, is_whole: bool = False
    ) -> tuple[list[Page], TransactionRows | None]:
        pages: list[Page] = []
        with self._monitor.stage("project", len(nodes)) as advance:

            def arriving() -> Iterator[CellPage]:
                for page in read_pages(layout, self._joiner.ids(nodes), cells=cells, holders=holders):
                    pages.append(page._replace(cells=None))
                    self._footprint.add(page.bytes)
                    advance(len(page.nodes))
                    if page.cells:
                        yield page.cells

            rows = gather(layout.storage, arriving(), check=True, is_whole=is_whole)
        if not cells:
            return pages, None
        return pages, replace(rows, owners=nodes[rows.owners])

    def _edge_rows(self, hop: int, numbers: Array) -> EdgeRows:
        _, matches = self._hops[hop]
        ends = numbers[matches.origins], numbers[matches.ends]
        return (*ends, matches.weights) if self._is_weighted(hop) else ends

    def _own_edges(self, keys: pa.Array, numbers: Array) -> EdgeRows:
        """Return the edges that were read with the vertices."""
        layout = self._definition.layouts[0]
        read = self._vertices[layout]
        # An edge names its target by key, so that it is right even where ids are not held. -1: it came too late.
        ends = numbers[read.sources], pc.index_in(read.targets, keys).fill_null(-1).to_numpy()
        if layout.edge and layout.edge.weight:
            return *ends, read.weights
        return (*ends, np.ones(len(read.sources))) if layout.count_edges else ends

    def _held(self, layout: VertexLayout, numbers: Array) -> tuple[Array, Transactions]:
        """Return a layout's transactions with their vertices, in the order of those."""
        rows = self._vertices[layout].rows
        if rows:
            return _in_order(numbers[rows.owners], rows.transactions)
        owners, table = self._dealt(self._tables[layout.at_holders()], self._holders[layout])
        return _in_order(numbers[owners], table)

    def _dealt(self, rows: TransactionRows, pairs: Pairs) -> tuple[Array, Transactions]:
        """Give each vertex the transactions of each of its holders, whose numbers ascend in `rows`."""
        vertices, holders = pairs
        sizes = np.bincount(rows.owners, minlength=len(self._joiner))
        items = np.bincount(rows.owners, np.diff(rows.transactions.offsets), len(self._joiner))
        if not self._footprint.has_room(int((sizes * TRANSACTION_BYTES + items * _MEMBER_BYTES)[holders].sum())):
            raise self._footprint.refusal()
        taken = entry_places(sizes[holders], offsets_of(sizes)[holders])
        return np.repeat(vertices, sizes[holders]), rows.transactions.take(taken)

    def _passages(self, numbers: Array, kept: Array) -> Passages:
        """Renumber the steps of the hops. `kept` are those of the `numbers` that have become the graph's vertices."""
        is_vertex = np.isin(numbers, kept)
        is_other = ~is_vertex[self._inner]
        renumbering = np.searchsorted(kept, numbers).astype(np.int32)
        renumbering[self._inner[is_other]] = len(kept) + np.arange(is_other.sum())
        chains: list[Chain | None] = []
        for chain, _ in self._hops:
            own = chain.leaving(is_vertex).arriving(is_vertex).renumbered(renumbering)
            if self._definition.orientation == "REVERSE":
                own = own.turned()
            chains.append(own if len(own.steps) > 1 else None)
        both_ways = self._definition.orientation == "UNDIRECTED"
        return Passages(len(kept), self._inner_names.filter(is_other), tuple(chains), both_ways)


def vertex_names(keys: pa.Array, naming: Naming) -> pa.Array:
    """Return the names for values of `Naming.key`: the user's own keys, as `Label:key` if two labels share one."""
    if len(naming.labels) == 1:
        return keys
    bare = pc.replace_substring_regex(keys, r"^\d+/", "", max_replacements=1)
    if len(pc.unique(bare)) == len(pc.unique(keys)):
        return bare
    names = keys
    for label, prefix in naming.prefixes.items():
        labelled = pc.binary_replace_slice(keys, 0, len(prefix), f"{label}:")
        names = pc.if_else(pc.starts_with(keys, prefix), labelled, names)
    return names


def missing_items(layout: VertexLayout, names: Iterable[str]) -> list[str]:
    """Read until all of `names` have been seen, holding one page at a time."""
    missing = pa.array(list(names), TEXT)
    if not len(missing):
        return []
    layout = replace(layout, edge=None)
    with faults_traced(layout):
        for page in read_pages(layout, element_ids(layout)):
            assert page.cells
            rows = gather(layout.storage, [page.cells])
            pipeline.finish([rows], Monitor())
            missing = missing.filter(pc.invert(pc.is_in(missing, rows.transactions.items)))
            if not len(missing):
                break
    return missing.to_pylist()


def _in_order(owners: Array, table: Transactions) -> tuple[Array, Transactions]:
    """Sort transactions by their owners, and drop those of -1. Copying whole runs is much faster than `take`."""
    if not len(table.members):
        return owners[owners >= 0], table.take(np.flatnonzero(owners >= 0))
    bounds = np.flatnonzero(np.diff(owners, prepend=-2, append=-2))
    runs = np.argsort(owners[bounds[:-1]], kind="stable")
    runs = runs[owners[bounds[runs]] >= 0]
    rows = entry_places(np.diff(bounds)[runs], bounds[runs])
    buffers = [None, pa.py_buffer(table.offsets[bounds] * table.members.itemsize), pa.py_buffer(table.members)]
    copied = pa.Array.from_buffers(pa.large_binary(), len(bounds) - 1, buffers).take(runs)
    offsets = offsets_of(np.diff(table.offsets)[rows])
    members = np.frombuffer(copied.buffers()[2], table.members.dtype, offsets[-1])
    return owners[rows], table.with_lists(offsets, members, rows)


def _known(rows: EdgeRows) -> EdgeRows:
    known = (rows[0] >= 0) & (rows[1] >= 0)
    return rows if known.all() else tuple(column[known] for column in rows)  # type: ignore[return-value]


def _number(vertices: dict[VertexLayout, _Vertices], nodes: int) -> tuple[pa.Array, pa.Array, Array]:
    """Return the vertices' keys and names, and each node's place among them: -1 if another node has its key."""
    numbers = np.full(nodes, -1, np.int32)
    keys: list[pa.Array] = []
    names = []
    for naming, layout in {layout.naming: layout for layout in vertices}.items():
        parts = [own for other, own in vertices.items() if other.naming == naming]
        own, once = np.unique(joined(part.nodes for part in parts), return_index=True)
        read = joined_text(part.keys for part in parts).take(once)
        order = pc.sort_indices(read).to_numpy()
        ordered = read.take(order)
        first = np.ones(len(read), bool)
        first[1:] = pc.not_equal(ordered[1:], ordered[:-1])
        if not first.all():
            _refuse_shared_keys(replace(layout, vertex=Element(naming.labels)), ordered.filter(~first).to_pylist())
        numbers[own[order[first]]] = sum(map(len, keys)) + np.arange(first.sum())
        keys.append(ordered.filter(first))
        names.append(vertex_names(keys[-1], naming))
    return joined_text(keys), joined_text(names), numbers


def _refuse_shared_keys(layout: VertexLayout, keys: list[str]) -> None:
    """A key is also met twice if its node was deleted and made again meanwhile. Only a lasting twin is a fault."""
    query = layout.query("view/shared_keys")
    wanted = dict.fromkeys(keys[:1000], True)
    before, after = ({key: set(ids) for key, ids in layout.read(query, keys=wanted)} for _ in range(2))
    for key, nodes in sorted(after.items()):
        if before.get(key) == nodes:
            properties = " or ".join(f'"{name}"' for name in sorted(layout.naming.properties))
            raise TspmgError(
                Private(f"{len(nodes)} nodes have {layout.naming.bare(key)!r}", "Nodes have one value"),
                f" as their {properties}. Give a ",
                Option("key_property"),
                " that tells them apart.",
            )


def _check_hops(definition: ViewDefinition, graph: GraphData, hops: list[Matches]) -> None:
    """Say why a hop has no edge, though each of its steps leads somewhere."""
    for at, (route, matches) in enumerate(zip(definition.hops, hops, strict=True)):
        if len(graph.edges[at].targets):
            continue
        if any(step.weight for step in route) and not len(matches.origins):
            fault = "has no match between two vertices that weighs more than 0"
        elif (matches.origins == matches.ends).all():
            fault = "leads from no vertex to another: only back to where it starts"
        else:
            fault = "joins no two nodes that both have transactions"
            if definition.positions:
                fault += f" at {' and '.join(definition.positions[at : at + 2])}"
        raise TspmgError(route_words(route), f" {fault}.")


def _check_case(definition: ViewDefinition, transactions: Transactions) -> None:
    """Refuse items that differ only in case, as in files. Those that `load` wrote were checked when they were read."""
    storages = [layout.storage for layout in definition.layouts]
    if all(one.fold_case is None and not (one.is_stored_form or one.text_options) for one in storages):
        with quoting_privately("Some items are spelt in ways that differ only in case."):
            validation.check_items_case(transactions, "the view")
