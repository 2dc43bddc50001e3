"""The rows of a table of transactions, before they become transactions: some are set aside, and some name edges."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import partial

import pyarrow as pa

from tspmg_neo4j.graph.columns import as_names
from tspmg_neo4j.monitor import Advance
from tspmg_neo4j.reading.edges import EdgeCells, has_unasked_weight, weight_fields
from tspmg_neo4j.reading.formats.table import ColumnRequest, Field, Table, TableSource
from tspmg_neo4j.reading.options import FileOptions, FrameOptions
from tspmg_neo4j.reading.repeats import EarlierRecords, with_digests

# Whoever sets one of these expects edges, so the column of targets must be there.
_EDGE_OPTIONS = {"source_column", "target_column", "target_separator", "target_pattern", "weight_column", "count_edges"}


class Records:
    """Watches the rows of a source while they are read. Read them from `source`.

    The rows of a table that `is_alone` name their own targets, and may lack a name.
    """

    def __init__(self, source: TableSource, options: FrameOptions, *, is_alone: bool) -> None:
        self.source = source._replace(parts=[partial(self._opened, part) for part in source.parts])
        self.edges: list[EdgeCells] = []
        self.has_unasked_weight = False
        self.repeated = 0
        self.unnamed = 0
        self._options = options
        self._is_alone = is_alone
        self._needs_targets = any(getattr(options, name) for name in _EDGE_OPTIONS & options.model_fields_set)
        self._earlier = EarlierRecords() if isinstance(options, FileOptions) and len(source.parts) > 1 else None

    @contextmanager
    def _opened(
        self, part: Callable[[ColumnRequest], AbstractContextManager[Table]], request: ColumnRequest
    ) -> Iterator[Table]:
        if self._is_alone:
            request = request._replace(own_targets=self._options.target_column)
        if self._is_alone and self._needs_targets:
            request = request._replace(wanted=request.wanted | {"target_column": [self._options.target_column]})
        with part(request) as table:
            yield _WatchedTable(table.label, table.columns, table.read, watch=partial(self._rows, table))

    def _rows(
        self, table: Table, names: list[Field], others: list[Field], advance: Advance
    ) -> Iterator[list[pa.Array]]:
        own = self._edge_fields(table) if self._is_alone else {}
        if self._earlier:
            table, own["digest"] = with_digests(table)
            self._earlier.next_file()
        count_unnamed = self._count_unnamed if self._is_alone else None
        asked = len(names) + len(others)
        for batch in table.rows(names, [*others, *own.values()], advance, count_unnamed=count_unnamed):
            if self._earlier:
                batch = self._without_repeats(batch, self._earlier)
            cells = dict(zip(own, batch[asked:], strict=True))
            if "targets" in cells:
                sources = as_names(cells.get("sources", batch[0]))
                self.edges.append(EdgeCells(sources, cells["targets"], cells.get("weights")))
            yield batch[:asked]

    def _edge_fields(self, table: Table) -> dict[str, Field]:
        options = self._options
        if not (self._needs_targets or table.has(options.target_column)):
            return {}
        fields = {"targets": table.field(options.target_column, "target_column")}
        if "source_column" in options.model_fields_set:
            fields["sources"] = table.field(options.source_column, "source_column")
        self.has_unasked_weight |= has_unasked_weight(table, options)
        return fields | weight_fields(table, options)

    def _count_unnamed(self, count: int) -> None:
        self.unnamed += count

    def _without_repeats(self, batch: list[pa.Array], earlier: EarlierRecords) -> list[pa.Array]:
        are_new = earlier.are_new(batch[-1].to_numpy())
        self.repeated += int((~are_new).sum())
        return batch if are_new.all() else [column.filter(are_new) for column in batch]


@dataclass(frozen=True)
class _WatchedTable(Table):
    watch: Callable[[list[Field], list[Field], Advance], Iterator[list[pa.Array]]] = field(kw_only=True)

    def rows(
        self,
        names: list[Field],
        others: list[Field],
        advance: Advance,
        vertices: pa.Array | None = None,
        count_unnamed: Callable[[int], None] | None = None,
    ) -> Iterator[list[pa.Array]]:
        return self.watch(names, others, advance)
