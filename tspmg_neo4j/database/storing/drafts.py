"""Drafts: nodes that hold a run's patterns before it is switched in, and after it has been replaced or deleted.

So no transaction needs to hold a whole run. Each batch commits by itself, and holds no lock while its client is frozen.
"""

import time
import uuid
from collections.abc import Callable, Sequence
from typing import NamedTuple

from neo4j import Record

from tspmg_neo4j.database.session.batches import Batches
from tspmg_neo4j.database.session.connection import Connection, UnavailableError
from tspmg_neo4j.database.session.queries import template
from tspmg_neo4j.database.storing import run_format
from tspmg_neo4j.database.storing.run_format import Properties
from tspmg_neo4j.monitor import Advance
from tspmg_neo4j.result import Result

BATCH_PATTERNS = 2_000
ABANDONED_SECONDS = 5.0  # without a new batch. A writer that was only slow starts again
WATCH_SECONDS = 0.02

Ask = Callable[..., list[Record]]  # runs a query with keyword parameters


class LostDraftError(UnavailableError):
    """The draft was taken for abandoned, or a batch was committed without its answer arriving."""

    def __init__(self) -> None:
        super().__init__("The run could not be written: it was cleaned away before it was whole. Try again.")


class Annotations(NamedTuple):
    """Properties that are stored with a result but are no part of it."""

    run: Properties
    patterns: Sequence[Properties]  # one for each row, or none


NO_ANNOTATIONS = Annotations({}, ())


class Draft:
    """One try at writing a result. Its patterns are added in order, and each item with the first that holds it."""

    def __init__(self, result: Result, name: str, annotations: Annotations = NO_ANNOTATIONS) -> None:
        self.result = result
        self.name = name
        self.id = str(uuid.uuid4())
        self._annotations = annotations
        self._items: dict[str, str] = {}  # name → element id

    def begin(self, ask: Ask) -> None:
        properties = {**run_format.run_properties(self.result), **self._annotations.run}
        ask(template("runs/begin"), id=self.id, name=self.name, properties=properties)

    def add(self, ask: Ask, places: range) -> None:
        held = [run_format.items_of(self.result.rows[place]) for place in places]
        names = dict.fromkeys(item for items in held for _, item in items)
        known = [name for name in names if name in self._items]
        new = [name for name in names if name not in self._items]
        numbers = {name: number for number, name in enumerate(known + new)}
        patterns = [
            [self._properties(place), [[position, numbers[item]] for position, item in items]]
            for place, items in zip(places, held, strict=True)
        ]
        ids = [self._items[name] for name in known]
        added = ask(template("runs/add_patterns"), id=self.id, start=places.start, rows=patterns, known=ids, new=new)
        if not added:
            raise LostDraftError
        self._items.update(zip(new, added[0]["ids"], strict=True))

    def _properties(self, place: int) -> Properties:
        properties = run_format.pattern_properties(self.result.rows[place], place)
        if self._annotations.patterns:
            return {**properties, **self._annotations.patterns[place]}
        return properties

    def switch(self, ask: Ask, keep_replaced: bool = False) -> None:
        """Make this the run of its name, in a transaction that holds the lock of that run."""
        if not ask(template("runs/inherit"), id=self.id, name=self.name):
            raise LostDraftError
        ask(template("runs/discard"), name=self.name, keep=keep_replaced)
        ask(template("runs/switch"), id=self.id)

    def give_up(self, connection: Connection) -> None:
        connection.auto_commit(template("runs/abandon"), id=self.id, added=None)
        remove_discarded(connection)


def remove_leftovers(connection: Connection, advance: Advance) -> None:
    """Remove what crashed writers left. A recent draft is watched until it grows, or counts as abandoned."""
    deadline = time.monotonic() + ABANDONED_SECONDS
    watched = _unfinished(connection)
    while watched:
        for (id, added), is_recent in list(watched.items()):
            if not is_recent or time.monotonic() >= deadline:
                connection.auto_commit(template("runs/abandon"), id=id, added=added)
                del watched[id, added]
        if watched:
            advance(0)
            time.sleep(WATCH_SECONDS)
            watched = {draft: is_recent for draft, is_recent in _unfinished(connection).items() if draft in watched}
    remove_discarded(connection, advance)


def _unfinished(connection: Connection) -> dict[tuple[str, int], bool]:
    """Tell for the id and the size of each draft whether it has grown lately."""
    drafts = connection.read(template("runs/drafts"), seconds=ABANDONED_SECONDS)
    return {(id, added): is_recent for id, added, is_recent in drafts}


def remove_discarded(connection: Connection, advance: Advance = lambda _: None) -> None:
    """Remove the drafts that are discarded, but for the runs that standing jobs have just replaced."""

    def remove(limit: int) -> int:
        removed = sum(nodes for (nodes,) in connection.auto_commit(template("runs/remove"), limit=limit))
        if removed:
            advance(0)
        return removed

    Batches(BATCH_PATTERNS).drain(remove)
