"""A graph that the user's own queries describe."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from neo4j import Record, ResultSummary, Transaction

from tspmg_neo4j.database.describing import expressions
from tspmg_neo4j.database.describing.checks import quoting_privately
from tspmg_neo4j.database.describing.description import describe_parameters
from tspmg_neo4j.database.describing.options import CypherOptions, CypherQueries
from tspmg_neo4j.database.projecting.footprint import Footprint
from tspmg_neo4j.database.projecting.pages import PAGE_NODES, collected
from tspmg_neo4j.database.projecting.transaction_arrays import (
    LISTS,
    as_lists,
    item_cells,
    joined,
    joined_text,
    read_times,
    to_times,
)
from tspmg_neo4j.database.session.batches import overlapped
from tspmg_neo4j.database.session.connection import Connection, QueryError, ServerMemoryError, no_waiting_for_memory
from tspmg_neo4j.database.session.queries import DIALECT, quote, template
from tspmg_neo4j.database.views.view import View
from tspmg_neo4j.errors import Option, Private, TspmgError
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.graph.weights import unasked_weight_note
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.reading.assembly import read_tables
from tspmg_neo4j.reading.graph import Graph
from tspmg_neo4j.reading.options import FrameOptions
from tspmg_neo4j.reading.sources import frame_sources
from tspmg_neo4j.runtime.arrays import Array, entry_places, offsets_of

_COLUMNS = {"edges": ("source", "target"), "transactions": ("vertex", "items")}
_OPTIONAL = {"transactionKey": "transaction_key", "time": "time"}  # → their names in a frame
_FAULTS = {
    "source": "a source that is null, or neither text nor a number",
    "target": "a target that is null, or neither text nor a number",
    "vertex": "a vertex that is null, or neither text nor a number",
    "items": "items that are not a list and neither text nor a number",
    "transactionKey": "a transactionKey that is neither text nor a number",
    "time": "a time that is no date, date-time or year",
}
_PREAMBLE = re.compile(r"(?:\s|//.*\n)*(CYPHER(?=\s)(?:\s+(\d+))?((?:\s+\w+\s*=\s*\w+)*))?", re.IGNORECASE)
_LATER_DIALECT = "CYPHER 25"
_STREAMED_ROWS = 50_000


class _Query(NamedTuple):
    role: str
    label: str  # for messages
    preamble: str  # the version of Cypher, and any options
    text: str
    returned: tuple[str, ...] = ()  # the names of all its columns

    @property
    def owner(self) -> str:
        """The column by which the rows are grouped."""
        return _COLUMNS[self.role][0]


class _Page(NamedTuple):
    """Some owners, and for each column the values of all their rows."""

    owners: pa.Array
    sizes: Array
    columns: dict[str, Any]  # `Times` for the time, and else `Cells`


class _Rows(NamedTuple):
    """What a query returned, as a frame that the readers take."""

    frame: pa.Table
    has_strings: bool  # some items came as a string, whose separator could be wrong


class CypherView(View):
    """Queries that return `source, target`, and others that return `vertex, items`. All are run read-only."""

    def __init__(self, connection: Connection, options: CypherQueries) -> None:
        self.connection = connection
        self.positions = tuple(options.positions or ())
        self._options = options
        self._parameters = options.parameters or {}
        hops = len(self.positions) - 1 if self.positions else 1
        if not hops or len(options.edges) != hops or len(options.transactions) != (len(self.positions) or 1):
            raise TspmgError(
                "Give one query for the edges and one for the transactions. With two or more ",
                Option("positions"),
                ", give one for each hop and one for each position.",
            )
        self._texts = list(dict.fromkeys((role, text) for role in _COLUMNS for text in getattr(options, role)))
        for role, text in self._texts:
            if not text.strip():
                raise TspmgError(f"The {role} query is empty. It must return {' and '.join(_COLUMNS[role])}.")
        parts = [f"{role} from the query {' '.join(text.split())}" for role, text in self._texts]
        self.description = "; ".join([*parts, *describe_parameters(self._parameters)])

    def project(self, monitor: Monitor | None = None) -> Graph:
        monitor = monitor or Monitor()
        options = self._options
        footprint = Footprint(monitor)
        with monitor.stage("project"):
            queries = [self._checked(role, text) for role, text in self._texts]
            self._check_weight([query for query in queries if query.role == "edges"], monitor)
            read = overlapped(lambda query: self._rows(query, footprint, monitor), queries)
            rows = dict(zip(self._texts, read, strict=True))
            edges = [rows["edges", text].frame for text in options.edges]
            held = [rows["transactions", text].frame for text in options.transactions]
            reading = options.model_dump(include=set(CypherOptions.model_fields) - {"time_format"}, exclude_unset=True)
            if not any(own.has_strings for own in rows.values()):
                reading["separator"] = options.separator  # a separator that is given is not doubted
            sources = frame_sources(edges, held, options.positions)
            with quoting_privately("The rows of the queries cannot be read as a graph."):
                graph = read_tables(*sources, options.positions, FrameOptions.parse(reading), monitor, is_view=True)
        if any(map(len, held)) and not len(graph.transactions.items):
            raise TspmgError("No row of the transactions query has any items. Is the property spelt right?")
        return Graph.of(graph, self.description)

    def memory_needed(self) -> int:
        """The planner's guess at the number of rows can be off by any factor, so only `project` finds the size."""
        return 0

    def property_of(self, position: int, names: list[str], property: str) -> dict[str, str]:
        raise TspmgError(
            f'The vertices of your own Cypher are values, not nodes, so they have no property "{property}". '
            "Let the queries return the names that you want to see."
        )

    def _checked(self, role: str, given: str) -> _Query:
        """Check a query without running it. One that names no version is Cypher 5 if it can be, and else Cypher 25."""
        texts = getattr(self._options, role)
        label = f"The {role} query {texts.index(given) + 1}" if len(texts) > 1 else f"The {role} query"
        opening = _PREAMBLE.match(given)
        assert opening
        text = given[opening.end() :].strip().removesuffix(";")
        settings = opening[3] or ""
        fault = None
        for dialect in [f"CYPHER {opening[2]}"] if opening[2] else [DIALECT, _LATER_DIALECT]:
            query = _Query(role, label, dialect + settings, text)
            try:
                columns, summary = self._explain(query)
                break
            except QueryError as error:
                if fault is None or error.code.endswith("SyntaxError"):  # and not that the server lacks the dialect
                    fault = error
        else:
            raise TspmgError(f"{label} cannot be run.", Private(f" {fault}")) from fault
        if summary.query_type != "r":
            raise TspmgError(f"{label} writes to the database, and a view may only read.")
        if not set(_COLUMNS[role]) <= set(columns):
            needed = " and ".join(_COLUMNS[role])
            raise TspmgError(
                f"{label} must return {needed}", Private(f", not {', '.join(columns)}"), ". Name them with AS."
            )
        return query._replace(returned=tuple(columns))

    def _check_weight(self, queries: list[_Query], monitor: Monitor) -> None:
        name = self._options.weight_column
        if name in _COLUMNS["edges"]:
            raise TspmgError(Option("weight_column"), " must differ from source and target.")
        for query in queries:
            if name and name not in query.returned:
                raise TspmgError(f'{query.label} must return "{name}", as ', Option("weight_column"), " names it.")
        if not name and not self._options.count_edges and any("weight" in query.returned for query in queries):
            monitor.note(unasked_weight_note("your query", "weight_column"))

    def _explain(self, query: _Query) -> tuple[Iterable[str], ResultSummary]:
        def explain(tx: Transaction) -> tuple[Iterable[str], ResultSummary]:
            result = tx.run(f"{query.preamble} EXPLAIN {query.text}", self._parameters)
            return result.keys(), result.consume()

        try:
            return self.connection.transact(explain, read_only=True)
        except (TypeError, ValueError, OverflowError) as error:
            raise TspmgError("A parameter cannot be sent to Neo4j", Private(f": {error}", ".")) from error

    def _refuse_unknown_names(self, query: _Query) -> None:
        """To Neo4j a misspelt name is no fault, only a query with no rows."""
        with self.connection.session(read_only=True, unknown_names=True) as session:
            summary = session.run(f"{query.preamble} EXPLAIN {query.text}", self._parameters).consume()
        for status in summary.gql_status_objects:
            if status.raw_classification == "UNRECOGNIZED":
                raise TspmgError(
                    f"{query.label} returns no rows. ",
                    Private(f"Neo4j says: {status.status_description}", "It has a name that the database lacks."),
                )

    def _cells(self, query: _Query) -> dict[str, str]:
        """Return Cypher for the value of each column that is read beside the owner."""
        if query.role == "edges":
            cells = {"target": f"coalesce({expressions.name('target')}, false)"}
            weight = self._options.weight_column
            if weight:
                cells[weight] = expressions.shown(quote(weight))  # the readers take numbers as text, and name a fault
            return cells
        cells = {
            "items": expressions.transaction("items", self._options.separator),
            "transactionKey": f"coalesce({expressions.name('transactionKey')}, '')",
            "time": expressions.time("time"),
        }
        return {name: cell for name, cell in cells.items() if name in query.returned}

    def _rows(self, query: _Query, footprint: Footprint, monitor: Monitor) -> _Rows:
        """Return a query's rows, ordered by their owner."""
        pages = self._pages(query, footprint, monitor)
        names = joined_text(page.owners for page in pages)
        sizes = joined(page.sizes for page in pages)
        frame = {query.owner: names.take(np.repeat(np.arange(len(names)), sizes))}
        for name in self._cells(query):
            parts = [page.columns[name] for page in pages]
            if query.role == "edges":
                frame[name] = pa.chunked_array([cells.values for cells in parts])
            elif name == "time":
                times = read_times(parts, f"the column time of {query.label.lower()}", self._options.time_format)
                if times is not None:
                    frame[name] = pa.array(times.view("datetime64[us]"), from_pandas=True)
            else:
                columns = [cells.values for cells in parts]
                if any(column.type == LISTS for column in columns):
                    columns = [as_lists(column, self._options.separator) for column in columns]
                frame[_OPTIONAL.get(name, name)] = pa.chunked_array(columns)
        order = pc.sort_indices(names).to_numpy()
        has_strings = query.role == "transactions" and any(page.columns["items"].has_strings for page in pages)
        return _Rows(pa.table(frame).take(entry_places(sizes[order], offsets_of(sizes)[order])), has_strings)

    def _pages(self, query: _Query, footprint: Footprint, monitor: Monitor) -> list[_Page]:
        cells = list(self._cells(query).values())

        def read(path: str, columns: str, in_pages: Callable[[Any], Iterable[Any]]) -> list[_Page]:
            fragments = {"query": query.text, "owner": expressions.name(query.owner), "columns": columns}
            cypher = query.preamble + template(path, page=PAGE_NODES, **fragments).removeprefix(DIALECT)

            def work(tx: Transaction) -> list[_Page]:
                result = tx.run(cypher, self._parameters)
                return [self._page(query, owners, rows, footprint) for owners, rows in in_pages(result)]

            return self.connection.transact(work, read_only=True)

        try:
            with no_waiting_for_memory():
                pages = read("view/own_pages", collected(cells), iter)
        except ServerMemoryError:
            monitor.note(f"{query.label} has more rows than fit Neo4j's heap, so they are read one by one.")
            pages = read("view/own_rows", f"[{', '.join(f'[{cell}]' for cell in cells)}]", _in_pages)
        if any(len(page.owners) for page in pages):
            return pages
        self._refuse_unknown_names(query)
        return [self._page(query, [], [], footprint)]

    def _page(self, query: _Query, owners: list[Any], rows: list[list[Any]], footprint: Footprint) -> _Page:
        """Read a page that has, for each owner and column, the list of its values."""
        name = query.owner
        columns: dict[str, Any] = {}
        try:
            names = pa.array(owners, TEXT)
            for at, name in enumerate(self._cells(query)):
                values = list(chain.from_iterable(row[at] for row in rows))
                is_time = query.role == "transactions" and name == "time"
                columns[name] = to_times(values) if is_time else item_cells(values, self._options.separator)
        except TypeError:
            raise TspmgError(f"{query.label} returns {_FAULTS[name]}.") from None
        sizes = np.array([len(row[0]) for row in rows], np.int64)
        # Each row gets a copy of its vertex's name, and the table is copied once to sort it.
        name_bytes = names.nbytes * int(sizes.sum()) // max(1, len(names))
        footprint.add(2 * (columns[_COLUMNS[query.role][1]].values.nbytes + name_bytes))
        return _Page(names, sizes, columns)


def _in_pages(result: Any) -> Iterator[tuple[list[Any], list[Any]]]:
    rows: list[Record]
    while rows := result.fetch(_STREAMED_ROWS):
        yield [owner for owner, _ in rows], [columns for _, columns in rows]
