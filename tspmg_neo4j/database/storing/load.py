"""Merge a `Graph` into the database."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from neo4j import EagerResult, Record, Transaction

from tspmg_neo4j.database.describing.checks import check_label
from tspmg_neo4j.database.session import schema
from tspmg_neo4j.database.session.batches import Answer, Batches, overlapped
from tspmg_neo4j.database.session.connection import Connection
from tspmg_neo4j.database.session.queries import quote, template
from tspmg_neo4j.database.storing.options import LoadOptions
from tspmg_neo4j.database.storing.stored_form import PROPERTIES, NodeLists, StoredForm
from tspmg_neo4j.errors import Option, TspmgError, listed
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.reading.graph import Graph
from tspmg_neo4j.runtime.arrays import Array, Mask, Offsets, entry_rows, offsets_of

BATCH_NODES = 10_000
BATCH_BYTES = 4_000_000
BATCH_EDGES = 20_000
SCANNED_KEYS = 200_000
ITEM_SUFFIX = "Item"  # after the label of the vertices, it makes that of the items which have parents
_STORED_WEIGHT = "CASE WHEN r.weight IS :: INTEGER | FLOAT THEN toFloatOrNull(r.weight) END"


@dataclass(frozen=True)
class LoadReport:
    """The size of a loaded graph, and how much of it was new."""

    vertices: int
    edges: int
    nodes_created: int
    nodes_changed: int  # those whose transactions were replaced
    relationships_created: int


def load(connection: Connection, graph: Graph, options: LoadOptions, monitor: Monitor) -> LoadReport:
    if not isinstance(graph, Graph):
        raise TspmgError(f"load takes a Graph, not a {type(graph).__name__}. Make one with Graph.from_frames.")
    graph.require_whole("load it")
    if graph.positions:
        raise TspmgError(
            f"load stores one kind of node and of edge, but this graph has the positions {listed(graph.positions)}."
            " Mine it in memory, or import its tables as they are modelled and use db.path_view."
        )
    loader = _Loader(connection, graph, options, monitor)
    loader.check_key_type()
    same, changed = loader.compare()
    if changed.any() and not options.replace:
        raise TspmgError(
            f'{changed.sum():,} "{options.label}" nodes already have other transactions, such as '
            f"{loader.keys[changed.argmax()]!r}. Their times and keys count too. Nothing was written. "
            "To overwrite them, load with ",
            Option("replace"),
            ".",
        )
    if not options.replace:
        loader.check_weights()
    parents = _parents(graph.transactions)
    schema.make_unique(connection, options.label, options.key_property)
    if parents:
        schema.make_unique(connection, options.label + ITEM_SUFFIX, "name")
    nodes = loader.merge_vertices(same)
    relationships = loader.merge_edges()
    loader.merge_parents(parents)
    return LoadReport(len(same), len(graph.edges[0].targets), nodes, int(changed.sum()), relationships)


def stored_parents(connection: Connection, label: str) -> dict[str, list[str]]:
    quote(label)  # which refuses what cannot be a label
    found = connection.read(template("load/stored_parents", label=quote(label + ITEM_SUFFIX)))
    if not found:
        raise TspmgError(f'No graph with broader items has been loaded with the label "{label}".')
    return {item: sorted(parents) for item, parents in found}


class _Loader:
    """The steps of one load. Each batch is a transaction that is safe to repeat."""

    def __init__(self, connection: Connection, graph: Graph, options: LoadOptions, monitor: Monitor) -> None:
        check_label(options.label)
        if options.key_property in PROPERTIES:
            raise TspmgError(
                f'"{options.key_property}" holds the transactions, so it cannot be the ', Option("key_property"), "."
            )
        self.connection = connection
        self.edges = graph.edges[0]
        self.options = options
        self.monitor = monitor
        names = {"label": options.label, "key": options.key_property, "type": options.relationship_type}
        self.names = {placeholder: quote(name) for placeholder, name in names.items()}
        self.keys = np.array(_keys(graph.names, options.integer_keys).to_pylist(), object)
        self.ids = np.empty_like(self.keys)  # vertex → the element id of its node, once that is known
        self.form = StoredForm(graph, f"{options.label}\0{options.key_property}")

    def check_key_type(self) -> None:
        """To Neo4j 1 is not '1', so merging one into a graph of the other would give every node a twin."""
        options = self.options
        query = template("load/other_key", **self.names | {"type": "INTEGER" if options.integer_keys else "STRING"})
        others = self.connection.read(query)
        if not others:
            return
        key, kind = others[0]
        kind = kind.removesuffix(" NOT NULL")
        ours = "integers" if options.integer_keys else "text"
        cures = {"INTEGER": ("Load with ", "integer_keys"), "STRING": ("Load without ", "integer_keys")}
        cure, option = cures.get(kind, ("Use another ", "key_property"))
        raise TspmgError(
            f'The keys to load are {ours}, but a "{options.label}" node has the {kind} {key!r} as its '
            f'"{options.key_property}", so the load would make twins. {cure}',
            Option(option),
            ".",
        )

    def compare(self) -> tuple[Mask, Mask]:
        """Tell which vertices already have their transactions in the database, and which have others."""
        same = np.zeros(len(self.keys), bool)
        changed = np.zeros(len(self.keys), bool)
        occupied = self._find_occupied()
        query = template("load/stored", **self.names)

        def read(batch: Array) -> tuple[Array, list[NodeLists]]:
            ids = self.ids[batch].tolist()
            keys = self.keys[batch].tolist()
            [(places, held)] = self.connection.read(query, ids=ids, keys=keys, properties=PROPERTIES)
            return batch[places], held

        if len(occupied):
            with self.monitor.stage("compare", len(occupied)) as advance:
                for vertices, held in self._by_bulk(read, occupied):
                    equal = self.form.equals(vertices, held)
                    same[vertices] = equal
                    changed[vertices] = ~equal
                    advance(len(vertices))
        return same, changed

    def check_weights(self) -> None:
        """Refuse to overwrite the weight that an edge has in the database."""
        if not len(self.edges.weights):
            return
        for places, found in self._by_keys("load/weighted", BATCH_NODES // 10, stored=_STORED_WEIGHT):
            stored = dict(zip(zip(found["sources"], found["targets"], strict=True), found["weights"], strict=True))
            for source in dict.fromkeys(found["sources"]):
                own = slice(*self.edges.offsets[places[source] : places[source] + 2])
                for target, weight in zip(self.keys[self.edges.targets[own]], self.edges.weights[own], strict=True):
                    if stored.get((source, target), weight) != weight:
                        raise TspmgError(
                            f"The edge from {source!r} to {target!r} already has another weight than {weight:g}."
                            " Nothing was written. To overwrite such weights, load with ",
                            Option("replace"),
                            ".",
                        )

    def _find_occupied(self) -> Array:
        """Return the vertices whose nodes have transactions, and note their ids."""
        is_occupied = np.zeros(len(self.keys), bool)
        for places, found in self._by_keys("load/occupied", BATCH_NODES):
            vertices = np.array([places[key] for key in found["keys"]], int)
            self.ids[vertices] = found["ids"]
            is_occupied[vertices] = True
        return np.flatnonzero(is_occupied)

    def _by_keys(self, path: str, size: int, **fragments: str) -> Iterator[tuple[dict[Any, int], Record]]:
        """Ask about the nodes that have the graph's keys. Yield each batch, as key → vertex, with its one record."""
        key = self.names["key"]
        indexed = schema.is_unique(self.connection, self.options.label, self.options.key_property)
        # Without an index each batch goes through the label, and IN would search a list for each node.
        among = f"n.{key} IN $keys" if indexed else f"$keys[toString(n.{key})] IS NOT NULL"
        query = template(path, among=among, **self.names, **fragments)

        def ask(batch: range) -> tuple[dict[Any, int], Record]:
            self.monitor.check()
            places = dict(zip(self.keys[batch.start : batch.stop], batch, strict=True))
            wanted = list(places) if indexed else dict.fromkeys(map(str, places), True)
            return places, self.connection.read(query, keys=wanted, properties=PROPERTIES)[0]

        return Batches(size if indexed else SCANNED_KEYS).map(ask, range(len(self.keys)))

    def merge_vertices(self, same: Mask) -> int:
        assignments = (
            f"SET n.{name} = $lists.{name}[at]" if name in self.form.lists else f"REMOVE n.{name}"
            for name in PROPERTIES
        )
        query = template("load/vertices", assignments="\n".join(assignments), **self.names)
        vertices = np.flatnonzero(~same)

        def merge(batch: Array) -> tuple[int, int]:
            written = self._write(query, keys=self.keys[batch].tolist(), lists=self.form.of(batch))
            self.ids[batch] = written.records[0]["ids"]
            return len(batch), written.summary.counters.nodes_created

        return self._tally("load vertices", len(vertices), self._by_bulk(merge, vertices))

    def merge_edges(self) -> int:
        create = template("load/edges", **self.names)
        weigh = template("load/weights", stored=_STORED_WEIGHT, **self.names)
        sources = entry_rows(np.diff(self.edges.offsets))
        weights = self.edges.weights
        if (weights % 1 == 0).all() and weights.max(initial=0) < 2**53:
            weights = weights.astype(np.int64)

        def merge(batch: range) -> tuple[int, int]:
            stretch = slice(batch.start, batch.stop)
            own, firsts = np.unique(sources[stretch], return_index=True)
            ends = self.edges.targets[stretch]
            parameters = {
                "rows": np.c_[self.ids[own], self.keys[own], firsts, np.r_[firsts[1:], len(ends)]].tolist(),
                "ids": self.ids[ends].tolist(),
                "keys": self.keys[ends].tolist(),
            }

            def write(tx: Transaction) -> int:
                created = tx.run(create, parameters).consume().counters.relationships_created
                if len(weights):
                    tx.run(weigh, parameters, weights=weights[stretch].tolist()).consume()
                return created

            return len(ends), self.connection.transact(write)

        return self._tally("load edges", len(sources), Batches(BATCH_EDGES).map(merge, range(len(sources))))

    def merge_parents(self, pairs: list[list[str]]) -> None:
        query = template("load/parents", label=quote(self.options.label + ITEM_SUFFIX))

        def merge(rows: list[list[str]]) -> None:
            self.monitor.check()
            self.connection.write(query, rows=rows)

        Batches(BATCH_NODES).split(merge, pairs)  # one at a time, as they lock the same parents

    def _by_bulk(self, run: Callable[[Array], Answer], vertices: Array) -> Iterator[Answer]:
        """Yield `run(batch)` for batches of at most about `BATCH_BYTES`."""
        cost = offsets_of(self.form.bulk[vertices] + BATCH_BYTES // BATCH_NODES)
        batches = Batches(BATCH_NODES)
        stretches = (vertices[start:stop] for start, stop in _stretches(cost, BATCH_BYTES))
        return chain.from_iterable(overlapped(lambda stretch: batches.split(run, stretch), stretches))

    def _write(self, query: str, **parameters: Any) -> EagerResult:
        return self.connection.transact(lambda tx: tx.run(query, parameters).to_eager_result())

    def _tally(self, stage: str, total: int, batches: Iterator[tuple[int, int]]) -> int:
        created = 0
        with self.monitor.stage(stage, total) as advance:
            for done, new in batches:
                created += new
                advance(done)
        return created


def _parents(table: Transactions) -> list[list[str]]:
    """Return each item with each of its parents."""
    if table.ancestors is None:
        return []
    names = table.items.to_pylist()
    children = np.flatnonzero(np.diff(table.ancestors.offsets)).tolist()
    pairs = [[names[child], names[parent]] for child in children for parent in table.ancestors.parents(child)]
    _check_lengths(pa.array(list(chain.from_iterable(pairs)), pa.large_string()))
    return pairs


def _check_lengths(names: pa.Array) -> None:
    long = names.filter(pc.greater(pc.binary_length(names), schema.MAX_KEY_BYTES))
    if len(long):
        raise TspmgError(f"The name {long[0].as_py()[:40]!r}… is too long for a key: {schema.MAX_KEY_BYTES:,} bytes.")


def _keys(names: pa.Array, as_integers: bool) -> pa.Array:
    if as_integers:
        odd = names.filter(pc.invert(pc.match_substring_regex(names, r"^(0|-?[1-9]\d*)$")))
        if len(odd):
            raise TspmgError(
                Option("integer_keys"), f" needs names that are plain integers, and {odd[0].as_py()!r} is not."
            )
        try:
            return names.cast(pa.int64())
        except pa.ArrowInvalid:
            raise TspmgError(Option("integer_keys"), " needs names that fit Neo4j's integers of 64 bits.") from None
    _check_lengths(names)
    return names


def _stretches(offsets: Offsets, size: int) -> Iterator[tuple[int, int]]:
    """Cut the rows of a ragged array into stretches of about `size` entries."""
    cuts = np.searchsorted(offsets, np.arange(0, offsets[-1], size))
    return pairwise(np.unique(np.r_[cuts, len(offsets) - 1]).tolist())
