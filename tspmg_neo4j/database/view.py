"""A database graph that lives in Neo4j."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from tspmg_neo4j.database.checks import check_options, check_types, checked_layout
from tspmg_neo4j.database.connection import Connection
from tspmg_neo4j.database.layout import Layout
from tspmg_neo4j.database.view_options import TableOptions, ViewOptions
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options import Guide

if TYPE_CHECKING:
    import pandas as pd

    from tspmg_neo4j.reading.graph import Graph
    from tspmg_neo4j.sampling.source import Source


class View(ABC):
    """Says where a graph is in the database. It holds no data, so each use sees the graph as it is then."""

    positions: tuple[str, ...] = ()  # their names, if the view is one of paths of a fixed length
    samples_in_place = False  # whether it has a `walk_source`. If not, it is projected and sampled in memory

    @abstractmethod
    def project(self, monitor: Monitor | None = None) -> Graph:
        """Read the whole graph into memory. This writes nothing."""

    @abstractmethod
    def memory_needed(self) -> int:
        """Guess the most bytes that `project` holds at once, without reading the graph."""

    def missing_items(self, names: Iterable[str]) -> list[str]:
        """Return those of `names` that no transaction holds."""
        known = set(self.project().transactions.items.to_pylist())
        return [name for name in names if name not in known]

    def walk_source(
        self, length: int, guide: Guide, reuse_degrees: bool = False, monitor: Monitor | None = None
    ) -> AbstractContextManager[Source]:
        """Open the graph for sampling hop by hop."""
        raise NotImplementedError

    def degrees(self, length: int, guide: Guide = "sequences", monitor: Monitor | None = None) -> pd.DataFrame:
        """Compute the guide's table in the database, store it on the vertices, and return it."""
        raise TspmgError("Views of text or of your own Cypher are sampled in memory, so they have no degree tables.")


class LabelView(View):
    """The nodes with some labels, and the relationships of some types between them."""

    def __init__(self, connection: Connection, options: ViewOptions) -> None:
        check_options(options)
        self.connection, self.options = connection, options
        self.samples_in_place = not options.text_property  # phrases are found in all the texts together

    def __repr__(self) -> str:
        given = self.options.model_dump(exclude_defaults=True)
        return f"View({', '.join(f'{name}={value!r}' for name, value in given.items())})"

    def layout(self) -> Layout:
        """Check the view's names against the database, and return its fragments of Cypher."""
        return checked_layout(self.connection, self.options)

    def project(self, monitor: Monitor | None = None) -> Graph:
        from tspmg_neo4j.database.projection import project

        return project(self.layout(), monitor or Monitor())

    def memory_needed(self) -> int:
        from tspmg_neo4j.database.projection import memory_needed

        return memory_needed(self.layout())

    def missing_items(self, names: Iterable[str]) -> list[str]:
        from tspmg_neo4j.database.projection import missing_items

        return super().missing_items(names) if self.options.text_property else missing_items(self.layout(), names)

    def walk_source(
        self, length: int, guide: Guide, reuse_degrees: bool = False, monitor: Monitor | None = None
    ) -> AbstractContextManager[Source]:
        from tspmg_neo4j.database.walks import walk_source

        layout = self.layout()
        if not reuse_degrees:
            check_types(layout)
        return walk_source(layout, length, guide, reuse_degrees, monitor or Monitor())

    def degrees(self, length: int, guide: Guide = "sequences", monitor: Monitor | None = None) -> pd.DataFrame:
        from tspmg_neo4j.database.degrees import degree_frame

        if self.options.text_property:
            return super().degrees(length, guide, monitor)
        asked = TableOptions.parse({"length": length, "guide": guide})
        layout = self.layout()
        check_types(layout)
        return degree_frame(layout, asked.length, asked.guide, monitor or Monitor())
