"""A graph that the user's own queries describe."""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from neo4j import ResultSummary, Transaction

from tspmg_neo4j.database import expressions, projection
from tspmg_neo4j.database.batches import overlapped
from tspmg_neo4j.database.connection import Connection, QueryError
from tspmg_neo4j.database.pages import PAGE_NODES, lengths
from tspmg_neo4j.database.queries import DIALECT, template
from tspmg_neo4j.database.values import LISTS, as_lists, to_array
from tspmg_neo4j.database.view import View
from tspmg_neo4j.errors import TooLargeError, TspmgError
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.reading.graph import Graph
from tspmg_neo4j.runtime.arrays import offsets_of

_COLUMNS = {"edges": ("source", "target"), "transactions": ("vertex", "items")}
_ROW_BYTES = {"edges": 2 * projection.EDGE_BYTES, "transactions": 10 * projection.TRANSACTION_BYTES}
_STREAMED_ROWS = 50_000


class CypherView(View):
    """One query returns `source, target` and another `vertex, items`. Both are run read-only."""

    def __init__(
        self, connection: Connection, edges: str, transactions: str, parameters: dict[str, Any], separator: str
    ) -> None:
        self.connection, self.parameters, self.separator = connection, parameters, separator
        self.queries = {}
        for role, query in (("edges", edges), ("transactions", transactions)):
            if not isinstance(query, str) or not query.strip():
                raise TspmgError(f"{role} must be a Cypher query that returns {' and '.join(_COLUMNS[role])}.")
            self.queries[role] = query.strip().removeprefix(DIALECT).removesuffix(";")

    def project(self, monitor: Monitor | None = None) -> Graph:
        monitor = monitor or Monitor()
        with monitor.stage("project"):
            for role in _COLUMNS:
                self._explain(role)
            edges, transactions = overlapped(lambda role: self._table(role, monitor), _COLUMNS)
            graph = Graph.from_frames(edges, transactions, separator=self.separator)
        if len(transactions) and not len(graph.transactions.items):
            raise TspmgError("No row of the transactions query has any items. Is the property spelt right?")
        return graph

    def memory_needed(self) -> int:
        plans = {role: self._explain(role).plan or {} for role in _COLUMNS}
        return int(sum(plan["args"].get("EstimatedRows", 0) * _ROW_BYTES[role] for role, plan in plans.items()))

    def _explain(self, role: str) -> ResultSummary:
        """Check a query without running it."""

        def explain(tx: Transaction) -> tuple[Iterable[str], ResultSummary]:
            result = tx.run(f"{DIALECT} EXPLAIN {self.queries[role]}", self.parameters)
            return result.keys(), result.consume()

        try:
            columns, summary = self.connection.transact(explain, read_only=True)
        except QueryError as error:
            raise TspmgError(f"The {role} query cannot be run. {error}") from error
        except (TypeError, ValueError, OverflowError) as error:
            raise TspmgError(f"A parameter cannot be sent to Neo4j: {error}") from error
        if summary.query_type != "r":
            raise TspmgError(f"The {role} query writes to the database, and a view may only read.")
        if not {*_COLUMNS[role]} <= {*columns}:
            needed = " and ".join(_COLUMNS[role])
            raise TspmgError(f"The {role} query must return {needed}, not {', '.join(columns)}. Name them with AS.")
        return summary

    def _refuse_unknown_names(self, role: str) -> None:
        """To Neo4j a misspelt name is no fault, only a query with no rows."""
        with self.connection.session(read_only=True, unknown_names=True) as session:
            summary = session.run(f"{DIALECT} EXPLAIN {self.queries[role]}", self.parameters).consume()
        for status in summary.gql_status_objects:
            if status.raw_classification == "UNRECOGNIZED":
                raise TspmgError(f"The {role} query returns no rows. Neo4j says: {status.status_description}")

    def _table(self, role: str, monitor: Monitor) -> pa.Table:
        """Return a query's rows, ordered by their vertex."""
        owner, column = _COLUMNS[role]
        value = expressions.name(column) if role == "edges" else expressions.transaction(column, self.separator)
        fragments = {"query": self.queries[role], "owner": expressions.name(owner), "value": value}

        def read(path: str, batches: Callable[[Any], Iterable[Any]]) -> list[tuple[Any, ...]]:
            query = template(path, page=PAGE_NODES, **fragments)
            return self.connection.transact(
                lambda tx: [
                    self._page(role, owners, lists, monitor)
                    for owners, lists in batches(tx.run(query, self.parameters))
                ],
                read_only=True,
            )

        try:
            pages = read("view/own_pages", iter)
        except TooLargeError:
            monitor.note(f"The rows of the {role} query do not fit Neo4j's heap, so they are read one by one.")
            pages = read("view/own_rows", _in_pages)
        if not any(len(owners) for owners, _, _ in pages):
            self._refuse_unknown_names(role)
        owners, sizes, values = zip(*pages or [self._page(role, [], [], monitor)], strict=True)
        if any(page.type == LISTS for page in values):
            values = tuple(as_lists(page, self.separator) for page in values)
        names, counts = pa.concat_arrays(owners), np.concatenate(sizes)
        order = pc.sort_indices(names).to_numpy()
        lists = pa.LargeListArray.from_arrays(offsets_of(counts), pa.concat_arrays(values)).take(order)
        return pa.table({owner: names.take(np.repeat(order, counts[order])), column: lists.flatten()})

    def _page(self, role: str, owners: list[Any], lists: list[list[Any]], monitor: Monitor) -> tuple[Any, ...]:
        monitor.check()
        owner = _COLUMNS[role][0]
        try:
            names = pa.array(owners, TEXT)
        except TypeError:
            raise TspmgError(
                f"The {role} query returns a {owner} that is null, or neither text nor a number."
            ) from None
        try:
            return names, lengths(lists), to_array([*chain.from_iterable(lists)], self.separator)
        except TypeError:
            fault = "a target that is null, or" if role == "edges" else "items that are not a list and"
            raise TspmgError(f"The {role} query returns {fault} neither text nor a number.") from None


def _in_pages(result: Any) -> Iterable[tuple[list[Any], list[Any]]]:
    while rows := result.fetch(_STREAMED_ROWS):
        yield [owner for owner, _ in rows], [[value] for _, value in rows]
