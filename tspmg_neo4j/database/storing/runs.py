"""Write, read, list and delete stored runs."""

from __future__ import annotations

import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from neo4j import Transaction

from tspmg_neo4j.answers import Row
from tspmg_neo4j.database.session import schema
from tspmg_neo4j.database.session.batches import Batches
from tspmg_neo4j.database.session.connection import RETRY_SECONDS, Connection
from tspmg_neo4j.database.session.queries import template
from tspmg_neo4j.database.storing import drafts, run_format
from tspmg_neo4j.database.storing.drafts import NO_ANNOTATIONS, Ask, Draft, LostDraftError
from tspmg_neo4j.database.storing.run_format import DamagedRunError, Properties
from tspmg_neo4j.errors import TspmgError, did_you_mean, listed
from tspmg_neo4j.monitor import Advance, Monitor
from tspmg_neo4j.result import Result

if TYPE_CHECKING:
    import pandas as pd

WRITE_TRIES = 3
SWITCH_PAUSES = (0.01, 0.03, 0.1, 0.3, 1)  # seconds for which a reader lets a switch reach the index of names
LISTING_COLUMNS = ("name", "written", "length", "method", "exact", "patterns", "format_version")


class Writer:
    """Has a say in the transaction that switches a run in. That may be repeated, and is ended after `seconds`."""

    seconds: float = 60
    annotations = NO_ANNOTATIONS
    keeps_replaced = False  # for as long as a standing job KEEPS it

    def before_switch(self, ask: Ask, existed: bool) -> None:
        """Called once the run of that name is locked. May raise to refuse."""

    def after_switch(self, ask: Ask) -> None:
        """Called before the commit."""


def check_name(name: str) -> None:
    if not isinstance(name, str) or not name.strip() or len(name.encode()) > schema.MAX_KEY_BYTES:
        raise TspmgError(f"A run's name must be text, not blank, and at most {schema.MAX_KEY_BYTES:,} bytes long.")


def prepare(connection: Connection, *, rehearse: bool = False) -> None:
    """Make run names unique."""
    schema.make_unique(connection, "TspmgRun", "name", rehearse=rehearse)


def check_write(connection: Connection, name: str) -> None:
    """Take each step of a write, with a row that has every column, and roll it back."""
    row: Any = dict.fromkeys(Row.__annotations__, 0) | {"pattern": (("",),)}
    result = Result((row,), 0, 0, "sample", False, random_seed=0, samples=0, effective_samples=0)

    def rehearse(tx: Transaction) -> None:
        draft = Draft(result, name)
        ask = _asker(tx)
        _lock(ask, name)
        draft.begin(ask)
        draft.add(ask, range(1))
        ask(template("runs/switch_rehearsal"), id=draft.id)
        tx.rollback()

    check_name(name)
    prepare(connection, rehearse=True)
    connection.transact(rehearse, timeout=Writer.seconds)


def write(connection: Connection, result: Result, name: str) -> None:
    if not isinstance(result, Result):
        raise TspmgError(f"write takes a result and then a name, but its first argument is a {type(result).__name__}.")
    with Monitor().stage("write", len(result)) as advance:
        write_as(Writer(), connection, result, name, advance)


def write_as(writer: Writer, connection: Connection, result: Result, name: str, advance: Advance) -> None:
    """Write a draft, switch it in, and remove the earlier run. `advance` is called only before the switch."""
    check_name(name)
    prepare(connection)
    drafts.remove_leftovers(connection, advance)
    for tries in range(1, WRITE_TRIES + 1):
        draft = Draft(result, name, writer.annotations)
        try:
            _publish(writer, connection, draft, advance)
            break
        except BaseException as error:
            with suppress(TspmgError):  # what stays is a leftover
                draft.give_up(connection)
            if not isinstance(error, LostDraftError) or tries == WRITE_TRIES:
                raise
    drafts.remove_discarded(connection)


def _publish(writer: Writer, connection: Connection, draft: Draft, advance: Advance) -> None:
    def add(places: range) -> None:
        draft.add(connection.auto_commit, places)
        advance(len(places))

    def switch(tx: Transaction) -> None:
        ask = _asker(tx)
        existed = _lock(ask, draft.name)
        writer.before_switch(ask, existed)
        draft.switch(ask, writer.keeps_replaced)
        writer.after_switch(ask)

    draft.begin(connection.auto_commit)
    Batches(drafts.BATCH_PATTERNS).split(add, range(len(draft.result)))
    connection.transact(switch, timeout=writer.seconds)


def read(connection: Connection, name: str) -> Result:
    # Readers take no locks and see no snapshot, so the patterns count only if the run is the same before and after.
    deadline = time.monotonic() + RETRY_SECONDS
    after = _header(connection, name)
    while True:
        run = after
        late = time.monotonic() > deadline
        run_format.check_version(name, run.get("formatVersion"))
        patterns = [pattern for (pattern,) in connection.read(template("runs/patterns"), name=name)]
        after = _header(connection, name)
        if after.get("writeId") == run.get("writeId"):
            return run_format.to_result(name, run, patterns)
        if late:
            raise TspmgError(f'The run "{name}" is being rewritten faster than it can be read.')


def listing(connection: Connection) -> pd.DataFrame:
    import pandas as pd

    found = _list(connection)
    for run in found:
        needed = LISTING_COLUMNS if run["format_version"] in run_format.KNOWN_VERSIONS else ["format_version"]
        wrong = [column for column in needed if run[column] is None]
        if wrong:
            Monitor().note(str(DamagedRunError(run["name"], f"its {wrong[0]} cannot be read")))
    frame = pd.DataFrame(found, columns=LISTING_COLUMNS)
    return frame.assign(written=pd.to_datetime(frame["written"], format="ISO8601", utc=True, errors="coerce"))


def delete(connection: Connection, name: str) -> None:
    _header(connection, name)
    connection.auto_commit(template("runs/discard"), name=name, keep=False)
    drafts.remove_discarded(connection)


def _asker(tx: Transaction) -> Ask:
    return lambda query, /, **parameters: list(tx.run(query, parameters))


def _lock(ask: Ask, name: str) -> bool:
    [(existed, version, is_ours)] = ask(template("runs/lock"), name=name)
    if not is_ours:
        raise TspmgError(f"A node of yours has the label TspmgRun and the name {listed([name])}. Choose another name.")
    if existed:
        run_format.check_version(name, version)
    return existed


def _list(connection: Connection) -> list[dict[str, Any]]:
    return [run.data() for run in connection.read(template("runs/list"), versions=run_format.KNOWN_VERSIONS)]


def _header(connection: Connection, name: str) -> Properties:
    check_name(name)
    for pause in SWITCH_PAUSES:
        for (run,) in connection.read(template("runs/header"), name=name):
            return run
        if not connection.read(template("runs/named"), name=name):
            break
        time.sleep(pause)
    names = [str(run["name"]) for run in _list(connection)]
    raise TspmgError(f'There is no run "{name}".{did_you_mean(name, names)}')
