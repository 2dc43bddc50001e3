"""A view becomes a graph's arrays."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.database.describing.checks import VertexError
from tspmg_neo4j.database.describing.naming import Naming
from tspmg_neo4j.database.describing.routes import Element, route_text
from tspmg_neo4j.database.describing.view_cypher import Layout, Shape
from tspmg_neo4j.database.projecting import transaction_arrays as values
from tspmg_neo4j.database.projecting.footprint import TRANSACTION_BYTES, Footprint
from tspmg_neo4j.database.projecting.joins import Joiner
from tspmg_neo4j.database.projecting.pages import Page, element_ids, faults_traced, read_pages
from tspmg_neo4j.database.projecting.transaction_arrays import Cells, Held, joined, joined_text
from tspmg_neo4j.database.session.held_ids import ids_held
from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.graph.build import build_graph
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.runtime.arrays import Array, each_once, entry_places, offsets_of

Pairs = tuple[Array, Array]


@dataclass
class _Vertices:
    """What was read with the vertices of a layout. Nodes have the numbers of the `Joiner`."""

    nodes: Array
    keys: pa.Array
    sources: Array
    targets: pa.ChunkedArray  # keys
    held: Held | None


def project(shape: Shape, monitor: Monitor, footprint: Footprint) -> GraphData:
    """Read a checked view. The vertices of each kind are in the order of their keys, wherever the server keeps them."""
    first = shape.layouts[0]
    reader = _Reader(shape, monitor, footprint)
    with ids_held(first.connection), faults_traced(*shape.layouts):
        vertices = {layout: reader.vertices(layout) for layout in shape.layouts}
        with monitor.stage("project"):
            nodes = [vertices[shape.at(position)].nodes for position in range(len(shape.hops) + 1)]
            hops = [
                reader.joiner.matches(hop, nodes[at], nodes[at + 1], once=True) for at, hop in enumerate(shape.hops)
            ]
            reached = {layout: reader.holders(layout, own.nodes) for layout, own in vertices.items() if not own.held}
        tables = reader.tables(reached)
    values.finish([*(own.held for own in vertices.values() if own.held), *tables.values()], monitor)
    with monitor.stage("project"):
        keys, names, numbers = _number(vertices, len(reader.joiner))
        edges = [(numbers[sources], numbers[targets]) for sources, targets in hops] or [
            # An edge names its target by key, so that it is right even where ids are not held. -1: it came too late.
            (numbers[vertices[first].sources], pc.index_in(vertices[first].targets, keys).fill_null(-1).to_numpy())
        ]
        held = {}
        for layout, own in vertices.items():
            owners, table = (
                (own.held.owners, own.held.transactions)
                if own.held
                else reader.dealt(tables[layout.at_holders()], reached[layout])
            )
            held[layout] = _in_order(numbers[owners], table)
        kinds = {name: layout.naming.kind for name, layout in zip(shape.positions, shape.layouts, strict=False)}
        graph = build_graph(
            names, each_once(_known, edges), [held[layout] for layout in shape.layouts], shape.orientation, kinds
        )
    _check_hops(shape, graph, hops)
    return graph


class _Reader:
    def __init__(self, shape: Shape, monitor: Monitor, footprint: Footprint) -> None:
        self._shape, self._monitor, self._footprint = shape, monitor, footprint
        self.joiner = Joiner(shape.layouts[0].connection, footprint)
        self._vertices: dict[tuple[Element, Naming], _Vertices] = {}

    def vertices(self, layout: Layout) -> _Vertices:
        """Read a layout's vertices, with their transactions if nothing is gained by reading those apart."""
        if (layout.vertex, layout.naming) not in self._vertices:
            with self._monitor.stage("project"):
                nodes = np.flatnonzero(self.joiner.among(self.joiner.number(element_ids(layout))))
            together = layout.is_simple and not self._shape.positions
            pages, held = self._read(layout, nodes, cells=together, holders=bool(layout.via) and not layout.on)
            self._vertices[layout.vertex, layout.naming] = _Vertices(
                nodes[joined(page.nodes for page in pages)],
                joined_text(page.keys for page in pages),
                nodes[joined(page.sources for page in pages)],
                pa.chunked_array([page.targets for page in pages], TEXT),
                held,
            )
        return self._vertices[layout.vertex, layout.naming]

    def holders(self, layout: Layout, nodes: Array) -> Pairs:
        """Return each vertex with each node from which `layout.at_holders()` reads its transactions."""
        pairs = self.joiner.matches(layout.via, nodes) if layout.via and not layout.on else (nodes, nodes)
        if len(layout.contents.items_via) > 1:  # the server will join these, so a hub must be refused first
            self.joiner.check_for_server(layout.contents.items_via, np.unique(pairs[1]))
        return pairs

    def tables(self, reached: dict[Layout, Pairs]) -> dict[Layout, Held]:
        """Read each holder once, however many vertices and positions reach it."""
        tables = {}
        for own in dict.fromkeys(layout.at_holders() for layout in reached):
            holders = joined(pairs[1] for layout, pairs in reached.items() if layout.at_holders() == own)
            _, held = self._read(own, np.flatnonzero(self.joiner.among(holders)), cells=True, holders=not own.on)
            assert held
            tables[own] = held
        return tables

    def dealt(self, held: Held, pairs: Pairs) -> tuple[Array, Transactions]:
        """Give each vertex the transactions of each of its holders, whose numbers ascend in `held`."""
        vertices, holders = pairs
        sizes = np.bincount(held.owners, minlength=len(self.joiner))
        items = np.bincount(held.owners, np.diff(held.transactions.offsets), len(self.joiner))
        if not self._footprint.has_room(int((sizes * TRANSACTION_BYTES + items * 12)[holders].sum())):
            raise self._footprint.refusal()
        taken = entry_places(sizes[holders], offsets_of(sizes)[holders])
        return np.repeat(vertices, sizes[holders]), held.transactions.take(taken)

    def _read(self, layout: Layout, nodes: Array, cells: bool, holders: bool) -> tuple[list[Page], Held | None]:
        pages: list[Page] = []
        with self._monitor.stage("project", len(nodes)) as advance:

            def arriving() -> Iterator[Cells]:
                for page in read_pages(layout, self.joiner.ids(nodes), cells=cells, holders=holders):
                    pages.append(page._replace(cells=None))
                    self._footprint.add(
                        page.keys.nbytes + page.targets.nbytes + (page.cells.bytes if page.cells else 0)
                    )
                    advance(len(page.nodes))
                    if page.cells:
                        yield page.cells

            held = values.gather(layout.contents, arriving(), check=True)
        return pages, replace(held, owners=nodes[held.owners]) if cells else None


def vertex_names(keys: pa.Array, naming: Naming) -> pa.Array:
    """Return the names for values of `Naming.key`: the user's own keys, as `Label:key` if two labels share one."""
    if len(naming.labels) == 1:
        return keys
    bare = pc.replace_substring_regex(keys, r"^\d+/", "", max_replacements=1)
    if len(pc.unique(bare)) == len(pc.unique(keys)):
        return bare
    names = keys
    for label, prefix in naming.prefixes.items():
        names = pc.if_else(
            pc.starts_with(keys, prefix), pc.binary_replace_slice(keys, 0, len(prefix), f"{label}:"), names
        )
    return names


def missing_items(layout: Layout, names: Iterable[str]) -> list[str]:
    """Read until all of `names` have been seen, holding one page at a time."""
    missing, layout = pa.array(list(names), TEXT), replace(layout, edge=None)
    with faults_traced(layout):
        for page in read_pages(layout, element_ids(layout) if len(missing) else []):
            seen = values.gather(layout.contents, filter(None, [page.cells])).transactions.items
            missing = missing.filter(pc.invert(pc.is_in(missing, seen)))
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
    columns = {name: column[rows] for name in ("keys", "times") if (column := getattr(table, name)) is not None}
    return owners[rows], replace(table, offsets=offsets, members=members, **columns)


def _known(ends: Pairs) -> Pairs:
    known = (ends[0] >= 0) & (ends[1] >= 0)
    return ends if known.all() else (ends[0][known], ends[1][known])


def _number(vertices: dict[Layout, _Vertices], nodes: int) -> tuple[pa.Array, pa.Array, Array]:
    """Return the vertices' keys and names, and each node's place among them: -1 if another node has its key."""
    numbers, keys, names = np.full(nodes, -1, np.int32), list[pa.Array](), []
    for naming, layout in {layout.naming: layout for layout in vertices}.items():
        parts = [own for other, own in vertices.items() if other.naming == naming]
        own, once = np.unique(joined(part.nodes for part in parts), return_index=True)
        read = joined_text(part.keys for part in parts).take(once)
        order = pc.sort_indices(read).to_numpy()
        ordered, first = read.take(order), np.ones(len(read), bool)
        first[1:] = pc.not_equal(ordered[1:], ordered[:-1])
        if not first.all():
            _refuse_shared_keys(replace(layout, vertex=Element(naming.labels)), ordered.filter(~first).to_pylist())
        numbers[own[order[first]]] = sum(map(len, keys)) + np.arange(first.sum())
        keys.append(ordered.filter(first))
        names.append(vertex_names(keys[-1], naming))
    return joined_text(keys), joined_text(names), numbers


def _refuse_shared_keys(layout: Layout, keys: list[str]) -> None:
    """A key is also met twice if its node was deleted and made again meanwhile. Only a lasting twin is a fault."""
    query, wanted = layout.query("view/shared_keys"), dict.fromkeys(keys[:1000], True)
    before, after = ({key: {*ids} for key, ids in layout.read(query, keys=wanted)} for _ in range(2))
    for key, nodes in sorted(after.items()):
        if before.get(key) == nodes:
            properties = " or ".join(f'"{name}"' for name in sorted(layout.naming.properties))
            rest = f" as their {properties}. Give a ", Option("key_property"), " that tells them apart."
            anonymous = TspmgError("Nodes have one value", *rest)
            raise VertexError(f"{len(nodes)} nodes have {layout.naming.bare(key)!r}", *rest, anonymous=anonymous)


def _check_hops(shape: Shape, graph: GraphData, matches: list[Pairs]) -> None:
    """Say why a hop has no edge, though each of its steps leads somewhere."""
    for at, (route, (sources, targets)) in enumerate(zip(shape.hops, matches, strict=True)):
        if not len(graph.edges[at].targets):
            hop = route_text(route)
            if (sources == targets).all():
                raise TspmgError(f"{hop} leads from no vertex to another: only back to where it starts.")
            ends = f" at {' and '.join(shape.positions[at : at + 2])}" * bool(shape.positions)
            raise TspmgError(f"{hop} joins no two nodes that both have transactions{ends}.")
