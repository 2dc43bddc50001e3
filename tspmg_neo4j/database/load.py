"""Merge a `Graph` into the database."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from neo4j import EagerResult

from tspmg_neo4j.database import schema
from tspmg_neo4j.database.batches import overlapped
from tspmg_neo4j.database.checks import check_label
from tspmg_neo4j.database.connection import Connection
from tspmg_neo4j.database.layout import DEFAULT_PROPERTY
from tspmg_neo4j.database.options import LoadOptions
from tspmg_neo4j.database.queries import quote, template
from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.graph import codec
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.reading.graph import Graph
from tspmg_neo4j.runtime.arrays import Array, Mask, Offsets, entry_rows, offsets_of

BATCH_NODES = 10_000
BATCH_BYTES = 4_000_000
BATCH_EDGES = 20_000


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
    loader = _Loader(connection, graph, options, monitor)
    loader.check_key_type()
    same, changed = loader.compare()
    if changed.any() and not options.replace:
        raise TspmgError(
            f'{changed.sum():,} "{options.label}" nodes already have other transactions, such as '
            f"{loader.keys[changed.argmax()]!r}. Nothing was written. To overwrite them, load with ",
            Option("replace"),
            ".",
        )
    schema.make_unique(connection, options.label, options.key_property)
    nodes = loader.merge_vertices(same)
    return LoadReport(len(same), len(graph.edges[0].targets), nodes, int(changed.sum()), loader.merge_edges())


class _Loader:
    """The steps of one load. Each batch is a transaction that is safe to repeat."""

    def __init__(self, connection: Connection, graph: Graph, options: LoadOptions, monitor: Monitor) -> None:
        check_label(options.label)
        if options.key_property == DEFAULT_PROPERTY:
            raise TspmgError(
                f'"{DEFAULT_PROPERTY}" holds the transactions, so it cannot be the ', Option("key_property"), "."
            )
        self.connection, self.graph, self.options, self.monitor = connection, graph, options, monitor
        self.names = {"label": options.label, "key": options.key_property, "type": options.relationship_type}
        self.names = {placeholder: quote(name) for placeholder, name in self.names.items()}
        self.keys = np.array(_keys(graph.names, options.integer_keys).to_pylist(), object)
        self.ids = np.empty_like(self.keys)  # vertex → the element id of its node, once that is known
        encoded = codec.encode(graph.transactions)
        self.lists = pa.LargeListArray.from_arrays(graph.transaction_offsets[0], encoded)
        self.bulk = offsets_of(pc.binary_length(encoded).to_numpy() + 8)[graph.transaction_offsets[0]]

    def check_key_type(self) -> None:
        """To Neo4j 1 is not '1', so merging one into a graph of the other would give every node a twin."""
        options = self.options
        query = template("load/other_key", **self.names | {"type": "INTEGER" if options.integer_keys else "STRING"})
        for key, kind in self.connection.read(query):
            ours = "integers" if options.integer_keys else "text"
            cures = {"INTEGER": ("Load with ", "integer_keys"), "STRING": ("Load without ", "integer_keys")}
            kind = kind.removesuffix(" NOT NULL")
            cure, option = cures.get(kind, ("Use another ", "key_property"))
            raise TspmgError(
                f'The keys to load are {ours}, but a "{options.label}" node has the {kind} {key!r} as its '
                f'"{options.key_property}", so the load would make twins. {cure}',
                Option(option),
                ".",
            )

    def compare(self) -> tuple[Mask, Mask]:
        """Tell which vertices already have their transactions in the database, and which have others."""
        wanted = dict.fromkeys(self.graph.names.to_pylist(), True)
        [(ids,)] = self.connection.read(template("load/occupied", **self.names), keys=wanted)
        same, changed = np.zeros((2, len(self.keys)), bool)
        if not ids:
            return same, changed
        places = dict(zip(self.keys, range(len(self.keys)), strict=True))
        query = template("load/stored", **self.names)
        batches = (ids[start : start + BATCH_NODES] for start in range(0, len(ids), BATCH_NODES))
        with self.monitor.stage("compare", len(ids)) as advance:
            for [(read, keys, stored)] in overlapped(lambda batch: self.connection.read(query, ids=batch), batches):
                rows = [row for row, key in enumerate(keys) if key in places]
                vertices = np.array([places[keys[row]] for row in rows], int)
                self.ids[vertices] = [read[row] for row in rows]
                equal = _equal(self.lists.take(vertices).to_pylist(), [stored[row] for row in rows])
                same[vertices], changed[vertices] = equal, ~equal
                advance(len(keys))
        return same, changed

    def merge_vertices(self, same: Mask) -> int:
        query = template("load/vertices", **self.names)
        vertices = np.flatnonzero(~same)
        cost = offsets_of(np.diff(self.bulk)[vertices] + BATCH_BYTES // BATCH_NODES)

        def merge(batch: Array) -> tuple[int, int]:
            keys, transactions = self.keys[batch].tolist(), self.lists.take(batch).to_pylist()
            [(self.ids[batch],)], summary, _ = self._write(query, keys=keys, transactions=transactions)
            return len(batch), summary.counters.nodes_created

        batches = (vertices[start:stop] for start, stop in _stretches(cost, BATCH_BYTES))
        return self._tally("load vertices", len(vertices), overlapped(merge, batches))

    def merge_edges(self) -> int:
        query = template("load/edges", **self.names)
        offsets, targets = self.graph.edges[0]
        sources = entry_rows(np.diff(offsets))

        def merge(start: int) -> tuple[int, int]:
            own, firsts = np.unique(sources[start : start + BATCH_EDGES], return_index=True)
            ends = targets[start : start + BATCH_EDGES]
            rows = np.c_[self.ids[own], self.keys[own], firsts, np.r_[firsts[1:], len(ends)]].tolist()
            written = self._write(query, rows=rows, ids=self.ids[ends].tolist(), keys=self.keys[ends].tolist())
            return len(ends), written.summary.counters.relationships_created

        return self._tally("load edges", len(targets), overlapped(merge, range(0, len(targets), BATCH_EDGES)))

    def _write(self, query: str, **parameters: Any) -> EagerResult:
        return self.connection.transact(lambda tx: tx.run(query, parameters).to_eager_result())

    def _tally(self, stage: str, total: int, batches: Iterator[tuple[int, int]]) -> int:
        created = 0
        with self.monitor.stage(stage, total) as advance:
            for done, new in batches:
                created += new
                advance(done)
        return created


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
    long = names.filter(pc.greater(pc.binary_length(names), schema.MAX_KEY_BYTES))
    if len(long):
        raise TspmgError(f"The name {long[0].as_py()[:40]!r}… is too long for a key: {schema.MAX_KEY_BYTES:,} bytes.")
    return names


def _equal(ours: list[list[str]], theirs: list[list[str]]) -> Mask:
    """Compare vertices' transactions, in which neither order nor spacing matters. Ours are in the stored form."""
    equal = np.array([one == other for one, other in zip(ours, theirs, strict=True)], bool)
    doubtful = np.flatnonzero(~equal)
    strings = pa.array([*chain.from_iterable(theirs[at] for at in doubtful)], TEXT)
    tidy = iter(codec.encode(codec.decode(strings)).to_pylist())
    equal[doubtful] = [sorted(ours[at]) == sorted(next(tidy) for _ in theirs[at]) for at in doubtful]
    return equal


def _stretches(offsets: Offsets, size: int) -> Iterator[tuple[int, int]]:
    """Cut the rows of a ragged array into stretches of about `size` entries."""
    cuts = np.searchsorted(offsets, np.arange(0, offsets[-1], size))
    return pairwise(np.unique(np.r_[cuts, len(offsets) - 1]).tolist())
