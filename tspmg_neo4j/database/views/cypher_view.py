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
from tspmg_neo4j.database.describing.from_options import describe_parameters
from tspmg_neo4j.database.describing.options import CypherOptions, CypherQueries
from tspmg_neo4j.database.projecting import transaction_arrays as values
from tspmg_neo4j.database.projecting.footprint import Footprint
from tspmg_neo4j.database.projecting.pages import PAGE_NODES, collected
from tspmg_neo4j.database.session.batches import overlapped
from tspmg_neo4j.database.session.connection import Connection, QueryError, ServerMemoryError, no_waiting_for_memory
from tspmg_neo4j.database.session.queries import DIALECT, template
from tspmg_neo4j.database.views.view import View
from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.reading.assembly import read_tables
from tspmg_neo4j.reading.graph import Graph
from tspmg_neo4j.reading.options import FrameOptions
from tspmg_neo4j.reading.sources import frame_sources
from tspmg_neo4j.runtime.arrays import Array, entry_places, offsets_of

_COLUMNS = {"edges": ("source", "target"), "transactions": ("vertex", "items")}
_OPTIONAL = {"transactionKey": "transaction_key", "time": "time"}  # → their names in a frame
_FAULTS = {
    "target": "a target that is null, or neither text nor a number",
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
    columns: tuple[str, ...] = ()  # those to read beside the first


class CypherView(View):
    """Queries that return `source, target`, and others that return `vertex, items`. All are run read-only."""

    def __init__(self, connection: Connection, options: CypherQueries) -> None:
        self.connection, self._options, self._parameters = connection, options, options.parameters or {}
        self.positions = tuple(options.positions or ())
        counts = (len(self.positions) - 1, len(self.positions)) if self.positions else (1, 1)
        if (len(options.edges), len(options.transactions)) != counts or not counts[0]:
            raise TspmgError(
                "Give one query for the edges and one for the transactions. With two or more ",
                Option("positions"),
                ", give one for each hop and one for each position.",
            )
        self._texts = [(role, text) for role in _COLUMNS for text in getattr(options, role)]
        for role in (role for role, text in self._texts if not text.strip()):
            raise TspmgError(f"The {role} query is empty. It must return {' and '.join(_COLUMNS[role])}.")
        parts = [f"{role} from the query {' '.join(text.split())}" for role, text in dict.fromkeys(self._texts)]
        self.description = "; ".join([*parts, *describe_parameters(self._parameters)])

    def project(self, monitor: Monitor | None = None) -> Graph:
        monitor, options = monitor or Monitor(), self._options
        footprint = Footprint(monitor)
        with monitor.stage("project"):
            queries = {given: self._checked(*given) for given in self._texts}
            read = overlapped(lambda query: self._table(query, footprint, monitor), queries.values())
            tables = dict(zip(queries, read, strict=True))
            edges, held = ([tables[given] for given in self._texts if given[0] == role] for role in _COLUMNS)
            reading = options.model_dump(include={*CypherOptions.model_fields} - {"time_format"}, exclude_unset=True)
            if not any(table.schema.metadata for table in held):  # there is no string whose separator could be wrong
                reading["separator"] = options.separator
            sources = frame_sources(edges, held, options.positions)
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
        texts, opening = getattr(self._options, role), _PREAMBLE.match(given)
        assert opening
        label = f"The {role} query" + f" {texts.index(given) + 1}" * (len(texts) > 1)
        text, settings = given[opening.end() :].strip().removesuffix(";"), opening[3] or ""
        faults = []
        for dialect in [f"CYPHER {opening[2]}"] if opening[2] else [DIALECT, _LATER_DIALECT]:
            query = _Query(role, label, dialect + settings, text)
            try:
                columns, summary = self._explain(query)
                break
            except QueryError as error:
                faults.append(error)
        else:
            fault = [faults[0], *(later for later in faults if later.code.endswith("SyntaxError"))][-1]
            raise TspmgError(f"{label} cannot be run. {fault}") from fault
        if summary.query_type != "r":
            raise TspmgError(f"{label} writes to the database, and a view may only read.")
        if not {*_COLUMNS[role]} <= {*columns}:
            needed = " and ".join(_COLUMNS[role])
            raise TspmgError(f"{label} must return {needed}, not {', '.join(columns)}. Name them with AS.")
        optional = [name for name in _OPTIONAL if name in columns and role == "transactions"]
        return query._replace(columns=(_COLUMNS[role][1], *optional))

    def _explain(self, query: _Query) -> tuple[Iterable[str], ResultSummary]:
        def explain(tx: Transaction) -> tuple[Iterable[str], ResultSummary]:
            result = tx.run(f"{query.preamble} EXPLAIN {query.text}", self._parameters)
            return result.keys(), result.consume()

        try:
            return self.connection.transact(explain, read_only=True)
        except (TypeError, ValueError, OverflowError) as error:
            raise TspmgError(f"A parameter cannot be sent to Neo4j: {error}") from error

    def _refuse_unknown_names(self, query: _Query) -> None:
        """To Neo4j a misspelt name is no fault, only a query with no rows."""
        with self.connection.session(read_only=True, unknown_names=True) as session:
            summary = session.run(f"{query.preamble} EXPLAIN {query.text}", self._parameters).consume()
        for status in summary.gql_status_objects:
            if status.raw_classification == "UNRECOGNIZED":
                raise TspmgError(f"{query.label} returns no rows. Neo4j says: {status.status_description}")

    def _table(self, query: _Query, footprint: Footprint, monitor: Monitor) -> pa.Table:
        """Return a query's rows, ordered by their vertex."""
        owner, separator = _COLUMNS[query.role][0], self._options.separator
        written = {
            "target": f"coalesce({expressions.name('target')}, false)",
            "items": expressions.transaction("items", separator),
            "transactionKey": f"coalesce({expressions.name('transactionKey')}, '')",
            "time": expressions.time("time"),
        }
        cells = [written[name] for name in query.columns]

        def read(path: str, columns: str, pages: Callable[[Any], Iterable[Any]]) -> list[_Page]:
            fragments = {"query": query.text, "owner": expressions.name(owner), "columns": columns}
            cypher = query.preamble + template(path, page=PAGE_NODES, **fragments).removeprefix(DIALECT)
            return self.connection.transact(
                lambda tx: [
                    self._page(query, one, rows, footprint) for one, rows in pages(tx.run(cypher, self._parameters))
                ],
                read_only=True,
            )

        try:
            with no_waiting_for_memory():
                pages = read("view/own_pages", collected(cells), iter)
        except ServerMemoryError:
            monitor.note(f"{query.label} has more rows than fit Neo4j's heap, so they are read one by one.")
            pages = read("view/own_rows", f"[{', '.join(f'[{cell}]' for cell in cells)}]", _in_pages)
        if not any(len(page.owners) for page in pages):
            self._refuse_unknown_names(query)
            pages = [self._page(query, [], [], footprint)]
        names, sizes = values.joined_text(page.owners for page in pages), values.joined(page.sizes for page in pages)
        table = {owner: names.take(np.repeat(np.arange(len(names)), sizes))}
        for at, name in enumerate(query.columns):
            parts = [page.columns[at] for page in pages]
            if name == "time":
                times = values.read_times(parts, f"the column time of {query.label.lower()}", self._options.time_format)
                table |= {} if times is None else {name: pa.array(times.view("datetime64[us]"), from_pandas=True)}
            else:
                is_mixed = any(part.type == values.LISTS for part in parts)
                parts = [values.as_lists(part, separator) for part in parts] if is_mixed else parts
                table[_OPTIONAL.get(name, name)] = pa.chunked_array(parts)
        order = pc.sort_indices(names).to_numpy()
        about = {"has": "strings"} if any(page.written for page in pages) else None
        return pa.table(table, metadata=about).take(entry_places(sizes[order], offsets_of(sizes)[order]))

    def _page(self, query: _Query, owners: list[Any], rows: list[list[Any]], footprint: Footprint) -> "_Page":
        """Read a page that has, for each owner and column, the list of its values."""
        fault = f"a {_COLUMNS[query.role][0]} that is null, or neither text nor a number"
        try:
            names, columns = pa.array(owners, TEXT), list[Any]()
            for at, name in enumerate(query.columns):
                fault, cells = _FAULTS[name], [*chain.from_iterable(row[at] for row in rows)]
                columns.append(
                    values.to_times(cells) if name == "time" else values.to_array(cells, self._options.separator)
                )
        except TypeError:
            raise TspmgError(f"{query.label} returns {fault}.") from None
        sizes = np.array([len(row[0]) for row in rows], np.int64)
        # Each row gets a copy of its vertex's name, and the table is copied once to sort it.
        footprint.add(2 * (columns[0].nbytes + names.nbytes * int(sizes.sum()) // max(1, len(names))))
        written = query.role != "edges" and any(values.any_written(row[0], self._options.separator) for row in rows)
        return _Page(names, sizes, columns, written)


class _Page(NamedTuple):
    owners: pa.Array
    sizes: Array
    columns: list[Any]
    written: bool  # some items came as a string


def _in_pages(result: Any) -> Iterator[tuple[list[Any], list[Any]]]:
    rows: list[Record]
    while rows := result.fetch(_STREAMED_ROWS):
        yield [owner for owner, _ in rows], [columns for _, columns in rows]
