"""A view as one job uses it: checked against the database once, and read only if the worker has no recent read."""

import time
from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import cached_property

from tspmg_neo4j.database.describing.view_cypher import ViewDefinition
from tspmg_neo4j.database.views.view import DeclaredView, View
from tspmg_neo4j.jobs.reads import Read, Reads
from tspmg_neo4j.jobs.views import AllowedView
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.mining import Guide
from tspmg_neo4j.reading.graph import Graph
from tspmg_neo4j.sampling.source import WalkSource


class _BoundOnce(DeclaredView):
    """Its keys are chosen once, so those that are judged are those that it is read with."""

    def __init__(self, view: DeclaredView) -> None:
        super().__init__(view.declared)
        self.description = view.description

    @cached_property
    def _bound(self) -> ViewDefinition:
        return super().definition()

    def definition(self) -> ViewDefinition:
        return self._bound


class JobView(View):
    """Whether it is read at all, or sampled where it is, is for the question to decide, as with any view."""

    def __init__(self, allowed: AllowedView, reads: Reads, max_age: float) -> None:
        view = allowed.view
        self.description = view.description
        self.positions = view.positions
        self.samples_in_place = view.samples_in_place
        self.allowed = allowed
        self.read = reads.recent(allowed.name, max_age)
        self.was_projected = False
        self._view = _BoundOnce(view) if isinstance(view, DeclaredView) else view
        self._reads = reads

    def project(self, monitor: Monitor | None = None) -> Graph:
        if self.read is None:
            self._reads.forget(self.allowed.name)
            started = time.time()
            self.read = Read(self._view.project(monitor), self._bound_keys(), started)
            self._reads.keep(self.allowed.name, self.read)
        self.was_projected = True
        return self.read.graph

    def read_again(self) -> None:
        """Make the next `project` read the database."""
        self.read = None

    def memory_needed(self) -> int:
        if self.read is not None:
            return 0
        needed = self._view.memory_needed()
        self._reads.forget(self.allowed.name)
        self._reads.make_room(needed)
        return needed

    def key_properties(self) -> set[str]:
        """Return the properties that name the nodes in an answer from this view."""
        if self.read is not None and self.was_projected:
            return self.read.key_properties
        return self._bound_keys()

    def definition(self) -> ViewDefinition:
        return self._view.definition()

    def property_of(self, position: int, names: list[str], property: str) -> dict[str, str]:
        return self._view.property_of(position, names, property)

    def missing_items(self, names: Iterable[str]) -> list[str]:
        return self._view.missing_items(names)

    def walk_source(
        self, length: int, guide: Guide, reuse_degrees: bool = False, monitor: Monitor | None = None
    ) -> AbstractContextManager[WalkSource]:
        return self._view.walk_source(length, guide, reuse_degrees, monitor)

    def _bound_keys(self) -> set[str]:
        if not isinstance(self._view, DeclaredView):
            return set()
        return self.definition().key_properties
