"""A database graph that lives in Neo4j."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tspmg_neo4j.database.describing import dead_ends
from tspmg_neo4j.database.describing.binding import bound
from tspmg_neo4j.database.describing.checks import check_types
from tspmg_neo4j.database.describing.description import describe
from tspmg_neo4j.database.describing.options import TableOptions
from tspmg_neo4j.database.describing.view_cypher import (
    KEYS_PROPERTY,
    TABLE_PROPERTY,
    TIMES_PROPERTY,
    VertexLayout,
    ViewDefinition,
)
from tspmg_neo4j.database.projecting import footprint
from tspmg_neo4j.database.session.held_ids import ids_held
from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.mining import Guide

if TYPE_CHECKING:
    import pandas as pd

    from tspmg_neo4j.graph.groups import Groups
    from tspmg_neo4j.graph.periods import Moment
    from tspmg_neo4j.reading.graph import Graph
    from tspmg_neo4j.sampling.source import WalkSource


class View(ABC):
    """Says where a graph is in the database. It holds no data, so each use sees the graph as it is then."""

    description = ""  # what is mined, for the reader of a report
    positions: tuple[str, ...] = ()  # their names, if the view is one of paths of a fixed length
    samples_in_place = False  # whether it has a `walk_source`. If not, it is projected and sampled in memory
    made_by: tuple[str, dict[str, Any]] | None = None  # the method of `Database`, and its arguments as they were given

    def __repr__(self) -> str:
        return f"View({self.description})"

    @abstractmethod
    def project(self, monitor: Monitor | None = None) -> Graph:
        """Read the whole graph into memory. This writes nothing, and stops if the graph would not fit."""

    @abstractmethod
    def memory_needed(self) -> int:
        """Guess the most bytes that `project` holds at once, without reading the graph. In doubt, guess low."""

    @abstractmethod
    def property_of(self, position: int, names: list[str], property: str) -> dict[str, str]:
        """Return a property of some vertices as text, to show them by.

        Args:
            position: Where they stand in a path, from 0. Only a path view has other vertices at each.
            names: Their names, as in a result. Those that lack the property, or are gone, are left out.
            property: One that no node at the position has is an error.

        >>> _ = db.load(tspmg.datasets.paper_example(), label="Paper", relationship_type="CITES")
        >>> db.view(node_labels="Paper", relationship_types="CITES").property_of(0, ["v1", "gone"], "id")
        {'v1': 'v1'}
        """

    def property_names(self, position: int = 0) -> list[str]:
        """Return the properties that a sample of the nodes at a position has, for `property_of`.

        >>> _ = db.load(tspmg.datasets.paper_example(), label="Paper", relationship_type="CITES")
        >>> db.view(node_labels="Paper", relationship_types="CITES").property_names()
        ['id']
        """
        return []

    def between(self, since: Moment, until: Moment, at: int | str = 0) -> View:
        """Return the view of the sequences whose transaction at one position lies in a span of time.

        The arguments are those of `Graph.between`. Each use reads the whole view: for several spans, project it once.
        """
        from tspmg_neo4j.graph.periods import Window, position_words

        Window.of(at, since, until)  # a bad span or position is refused before anything is read
        position_words(at, self.positions)
        return DerivedView(
            self, f"between({since!r}, {until!r}, at={at!r})", lambda graph: graph.between(since, until, at)
        )

    def grouped(self, groups: Groups) -> View:
        """Return the view whose items are groups of these: a result of `themes`, or a mapping from item to group.

        It is `Graph.grouped` of each read.
        """
        from tspmg_neo4j.graph.groups import Grouping

        grouping = Grouping.of(groups)
        return DerivedView(self, "with items joined into groups", lambda graph: graph.grouped(grouping))

    def definition(self) -> ViewDefinition:
        """Check the view's names against the database, and return its fragments of Cypher."""
        raise TspmgError(
            "The vertices of your own Cypher are values, not nodes, so nothing can be linked to them or written on "
            "them. Give a view or a path view whose keys are those values."
        )

    def missing_items(self, names: Iterable[str]) -> list[str]:
        """Return those of `names` that no transaction holds."""
        known = set(self.project().transactions.items.to_pylist())
        return [name for name in names if name not in known]

    def walk_source(
        self, length: int, guide: Guide, reuse_degrees: bool = False, monitor: Monitor | None = None
    ) -> AbstractContextManager[WalkSource]:
        """Open the graph for sampling hop by hop."""
        raise NotImplementedError

    def degrees(self, length: int, guide: Guide = "sequences", monitor: Monitor | None = None) -> pd.DataFrame:
        """Compute the guide's table in the database, store it on the vertices, and return it."""
        raise TspmgError(
            "This view is sampled in memory, so it has no degree tables. Only a view with ",
            Option("relationship_types"),
            " has, if it has no text, no span of time, no groups, no broader items and no fragment of several "
            "relationships.",
        )


class DeclaredView(View):
    """A view that options describe, so that the package writes all its Cypher and knows its nodes."""

    def __init__(self, declared: ViewDefinition) -> None:
        self.declared = declared
        self.positions = declared.positions
        self.description = describe(declared)
        self.samples_in_place = _samples_in_place(declared.layouts[0])

    def definition(self) -> ViewDefinition:
        return bound(self.declared)

    def layout(self, position: int = 0) -> VertexLayout:
        """Return the checked fragments of one position."""
        if self.positions and position not in range(len(self.positions)):
            raise TspmgError(f"The view has the positions 0 to {len(self.positions) - 1}, not {position!r}.")
        return self.definition().at(position)

    def project(self, monitor: Monitor | None = None) -> Graph:
        from tspmg_neo4j.database.projecting.projection import project
        from tspmg_neo4j.reading.graph import Graph

        monitor = monitor or Monitor()
        definition = self.definition()
        _note_unasked_weight(definition, monitor)
        data = project(definition, monitor, footprint.Footprint(monitor, self.samples_in_place))
        return Graph.of(replace(data, origin=replace(definition.origin(self.description), weighted=data.weighted)))

    def memory_needed(self) -> int:
        return footprint.memory_needed(self.declared)

    def property_of(self, position: int, names: list[str], property: str) -> dict[str, str]:
        from tspmg_neo4j.database.projecting import lookup

        layout = self.layout(position)
        dead_ends.check_property(dead_ends.Reach(layout), property)
        with ids_held(layout.connection):
            return lookup.property_of(layout, names, property)

    def property_names(self, position: int = 0) -> list[str]:
        layout = self.layout(position)
        lists = {TIMES_PROPERTY, KEYS_PROPERTY}
        if layout.storage.form == "strings" and not layout.via:
            lists.update(layout.storage.properties)
        seen = set(dead_ends.Reach(layout).facts("keys(n)")) - lists
        return sorted(name for name in seen if not TABLE_PROPERTY.fullmatch(name) and "\\" not in name)

    def missing_items(self, names: Iterable[str]) -> list[str]:
        from tspmg_neo4j.database.projecting.projection import missing_items

        return missing_items(self.layout(), names) if self.samples_in_place else super().missing_items(names)

    def walk_source(
        self, length: int, guide: Guide, reuse_degrees: bool = False, monitor: Monitor | None = None
    ) -> AbstractContextManager[WalkSource]:
        from tspmg_neo4j.database.sampling.walks import walk_source

        monitor = monitor or Monitor()
        definition = self.definition()
        _note_unasked_weight(definition, monitor)
        if not reuse_degrees:
            check_types(definition.at(0))
        return walk_source(definition.at(0), self.description, length, guide, reuse_degrees, monitor)

    def degrees(self, length: int, guide: Guide = "sequences", monitor: Monitor | None = None) -> pd.DataFrame:
        from tspmg_neo4j.database.sampling.degrees import degree_frame

        if not self.samples_in_place:
            return super().degrees(length, guide, monitor)
        asked = TableOptions.parse({"length": length, "guide": guide})
        layout = self.layout()
        check_types(layout)
        return degree_frame(layout, asked.length, asked.guide, monitor or Monitor())


class DerivedView(View):
    """Another view, whose graph is changed in memory after each read."""

    def __init__(self, whole: View, how: str, change: Callable[[Graph], Graph]) -> None:
        self._whole = whole
        self._change = change
        self.positions = whole.positions
        self.description = f"{whole.description}; {how}"

    def project(self, monitor: Monitor | None = None) -> Graph:
        return self._change(self._whole.project(monitor))

    def memory_needed(self) -> int:
        return self._whole.memory_needed()

    def property_of(self, position: int, names: list[str], property: str) -> dict[str, str]:
        return self._whole.property_of(position, names, property)

    def property_names(self, position: int = 0) -> list[str]:
        return self._whole.property_names(position)

    def definition(self) -> ViewDefinition:
        return self._whole.definition()


def _samples_in_place(layout: VertexLayout) -> bool:
    storage = layout.storage
    if not (layout.edge and layout.is_simple) or storage.broader or storage.broader_via:
        return False
    # Terms are found in all the texts together, and a walk picks either a string or a holder.
    return storage.form == "items" or (storage.form == "strings" and not layout.via)


def _note_unasked_weight(definition: ViewDefinition, monitor: Monitor) -> None:
    if definition.has_unasked_weight:
        from tspmg_neo4j.graph.weights import unasked_weight_note  # it imports Arrow

        monitor.note(unasked_weight_note("the view", "weight_property"))


def require_view(view: object, call: str) -> View:
    if not isinstance(view, View):
        raise TspmgError(f"{call} needs a view, which says where the nodes are, and not a {type(view).__name__}.")
    return view
