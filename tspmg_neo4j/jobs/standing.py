"""Jobs that run again and again: how often, and how their rows move from one run to the next."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tspmg_neo4j.database.storing import run_format
from tspmg_neo4j.database.storing.drafts import Annotations
from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.options.durations import microseconds
from tspmg_neo4j.result import Result

MAX_DAYS = 366


class EarlierRow(NamedTuple):
    """A row of the run that is about to be replaced, as it is stored."""

    itemsets: list[str] | None
    text: str
    rank: int
    first_seen: Any


def interval(every: str, shortest: float) -> float:
    """Return the seconds from the end of one turn to the next, or refuse them."""
    try:
        seconds = microseconds(every) / 1e6
    except ValueError as fault:
        raise TspmgError(Option("every", every), f" is not allowed: {fault}.") from None
    if seconds < shortest:
        raise TspmgError(
            Option("every", every),
            f" is below this worker's limit of {shortest:,.15g} s, which is set by `tspmg worker --min-every`.",
        )
    if seconds > MAX_DAYS * 86_400:
        raise TspmgError(Option("every", every), f" is above the limit of {MAX_DAYS} days.")
    return seconds


def movement(result: Result, earlier: Sequence[EarlierRow] | None) -> Annotations:
    """Return each row's `previousRank` and `firstSeen`, and the run's `gone`. `earlier` is `None` in a first run."""
    now = run_format.read_at(result)
    before = {_identity(row.itemsets, row.text): row for row in earlier or ()}
    identities = [_identity(run_format.itemsets_of(row), row["text"]) for row in result.rows]
    patterns: list[dict[str, Any]] = []
    for identity in identities:
        same = before.get(identity)
        if same is None:
            patterns.append({"firstSeen": now})
        else:
            patterns.append({"firstSeen": same.first_seen, "previousRank": same.rank})
    if earlier is None:
        return Annotations({}, patterns)
    staying = set(identities)
    gone = [row.text for identity, row in before.items() if identity not in staying]
    return Annotations({"gone": gone}, patterns)


def _identity(itemsets: list[str] | None, text: str) -> str:
    """Two patterns may have one text, as an item may hold a comma. A theme is known by its name."""
    return text if itemsets is None else repr(itemsets)
