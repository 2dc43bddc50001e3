"""Drafts: nodes that hold a run's patterns before it is switched in, and after it has been replaced or deleted.

So no transaction needs to hold a whole run. Each batch commits by itself, and holds no lock while its client is frozen.
"""

import time
import uuid
from collections.abc import Callable

from neo4j import Record

from tspmg_neo4j.database.session.batches import Batches
from tspmg_neo4j.database.session.connection import Connection, UnavailableError
from tspmg_neo4j.database.session.queries import template
from tspmg_neo4j.database.storing import run_format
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


class Draft:
    """One try at writing a result. Its patterns are added in order, and each item with the first that holds it."""

    def __init__(self, result: Result, name: str) -> None:
        self.result, self.name, self.id = result, name, str(uuid.uuid4())
        self._items: dict[str, str] = {}  # name → element id

    def begin(self, ask: Ask) -> None:
        ask(template("runs/begin"), id=self.id, name=self.name, properties=run_format.run_properties(self.result))

    def add(self, ask: Ask, places: range) -> None:
        rows = self.result.rows[places.start : places.stop]
        names = dict.fromkeys(item for row in rows for itemset in row["pattern"] for item in itemset)
        known, new = (
            [name for name in names if name in self._items],
            [name for name in names if name not in self._items],
        )
        numbers = {name: number for number, name in enumerate(known + new)}
        patterns = [
            [
                run_format.pattern_properties(row, place),
                [[position, numbers[item]] for position, itemset in enumerate(row["pattern"]) for item in itemset],
            ]
            for place, row in zip(places, rows, strict=True)
        ]
        ids = [self._items[name] for name in known]
        added = ask(template("runs/add_patterns"), id=self.id, start=places.start, rows=patterns, known=ids, new=new)
        if not added:
            raise LostDraftError
        self._items.update(zip(new, added[0]["ids"], strict=True))

    def switch(self, ask: Ask) -> None:
        """Make this the run of its name, in a transaction that holds the lock of that run."""
        if not ask(template("runs/inherit"), id=self.id, name=self.name):
            raise LostDraftError
        ask(template("runs/discard"), name=self.name)
        ask(template("runs/switch"), id=self.id)

    def give_up(self, connection: Connection) -> None:
        connection.auto_commit(template("runs/abandon"), id=self.id, added=None)
        remove_discarded(connection)


def remove_leftovers(connection: Connection, advance: Advance) -> None:
    """Remove what crashed writers left. A recent draft is watched until it grows, or counts as abandoned."""
    deadline, watched = time.monotonic() + ABANDONED_SECONDS, None
    while watched is None or watched:
        drafts = connection.read(template("runs/drafts"), seconds=ABANDONED_SECONDS)
        still = [draft for draft in drafts if watched is None or (draft["id"], draft["added"]) in watched]
        watched = []
        for id, added, recent in still:
            if recent and time.monotonic() < deadline:
                watched.append((id, added))
            else:
                connection.auto_commit(template("runs/abandon"), id=id, added=added)
        if watched:
            advance(0)
            time.sleep(WATCH_SECONDS)
    remove_discarded(connection, advance)


def remove_discarded(connection: Connection, advance: Advance = lambda _: None) -> None:
    def remove(limit: int) -> int:
        removed = sum(nodes for (nodes,) in connection.auto_commit(template("runs/remove"), limit=limit))
        if removed:
            advance(0)
        return removed

    Batches(BATCH_PATTERNS).drain(remove)
