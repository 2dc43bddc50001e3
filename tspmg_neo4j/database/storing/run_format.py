"""A result as the properties of its run and pattern nodes, and back. The annotations of `Result` say what it holds."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import datetime
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from tspmg_neo4j.answers import COLUMNS, Answer, QuestionName, Row
from tspmg_neo4j.errors import TspmgError, listed
from tspmg_neo4j.result import Result

FORMAT_VERSION = 3
KNOWN_VERSIONS = (1, 2, 3)

_FIELDS = get_type_hints(Answer)
_COLUMNS = get_type_hints(Row)
_SCALARS = (NoneType, str, bool, int, float)
_INTEGERS = range(-(2**63), 2**63)  # Cypher's
_UNREADABLE = (KeyError, TypeError, ValueError)  # the faults of JSON and of pydantic are ValueErrors

Properties = Mapping[str, Any]

_key = cache(to_camel)
_json = json.JSONEncoder(ensure_ascii=False, default=asdict).encode
_adapter: Any = cache(TypeAdapter)


class DamagedRunError(TspmgError):
    """The nodes of a run are not as they were written."""

    def __init__(self, name: object, fault: str) -> None:
        super().__init__(f"The run {listed([name])} is damaged: {fault}. Write it again, or delete it.")


def check_version(name: str, version: Any) -> None:
    if not isinstance(version, int):
        raise TspmgError(f'The run "{name}" is damaged: it has no formatVersion that is a number. Delete it.')
    if version not in KNOWN_VERSIONS:
        raise TspmgError(
            f'The run "{name}" has formatVersion {version}, and this release knows none after {FORMAT_VERSION}.'
            " Upgrade tspmg-neo4j to use it."
        )


def read_at(result: Result) -> datetime | None:
    """Return when the result's graph was read, or the earlier of two."""
    return min((datetime.fromisoformat(origin.read_at) for origin in result.origins if origin.read_at), default=None)


def run_properties(result: Result) -> Properties:
    values = {}
    for field, hint in _FIELDS.items():
        if field != "rows":
            value = getattr(result, field)
            values[field] = value if _is_plain(hint) else _json(value)
    return _stored(values) | {"formatVersion": FORMAT_VERSION, "patterns": len(result), "readAt": read_at(result)}


def pattern_properties(row: Row, place: int) -> Properties:
    figures = {column: value for column, value in row.items() if column != "pattern"}
    return _stored(figures) | {"row": place, "itemsets": itemsets_of(row)}


def itemsets_of(row: Row) -> list[str] | None:
    """Return the property `itemsets`. A theme has none."""
    return [_json(itemset) for itemset in row["pattern"]] if "pattern" in row else None


def items_of(row: Row) -> list[tuple[int | None, str]]:
    """Return the row's items, each with its position. Those of a theme have none."""
    if "pattern" not in row:
        return [(None, item) for item in row["items"]]
    return [(position, item) for position, itemset in enumerate(row["pattern"]) for item in itemset]


def to_result(name: str, run: Properties, patterns: list[Properties]) -> Result:
    """Restore the result from patterns in any order, or say what is wrong with them."""
    by_row = {str(pattern.get("row")): pattern for pattern in patterns}
    places = [str(place) for place in range(len(patterns))]
    if len(patterns) != run.get("patterns") or by_row.keys() != set(places):
        raise DamagedRunError(name, "its list of patterns is not whole")
    result = _without_rows(name, run)
    rows = _rows(name, result.columns, [by_row[place] for place in places])
    return _migrated(replace(result, rows=rows), run["formatVersion"])


def _migrated(result: Result, version: int) -> Result:
    """Add what earlier formats did not store. Their figures stay as they are."""
    if version >= 3:
        return result
    return replace(result, question=_question_of(result), chance="any vertices")


def _question_of(earlier: Result) -> QuestionName:
    """Formats 1 and 2 do not name the question. Format 1 does not tell `support` from `mine` either."""
    if earlier.options.get("named"):
        return "support"
    if "by" in earlier.options:
        return "trend"
    if "direction" in earlier.options or "difference" in earlier.columns:
        return "compare"
    if "rows_per_item" in earlier.options:
        return "discover"
    return "mine"


def _without_rows(name: str, run: Properties) -> Result:
    values: dict[str, Any] = {"rows": ()}
    for field, hint in _FIELDS.items():
        try:
            value = _restored(run, _key(field))
            if value is not None and field != "rows":
                values[field] = value if _is_plain(hint) else json.loads(value)
        except _UNREADABLE as fault:
            raise DamagedRunError(name, f"its {_key(field)} cannot be read") from fault
    try:
        result: Result = _adapter(Result).validate_python(values)
    except ValidationError as invalid:
        field = str(invalid.errors()[0]["loc"][0])
        raise DamagedRunError(name, f"its {_key(field)} cannot be read") from invalid
    if "columns" not in values or "text" not in result.columns or not {"pattern", "items"} & set(result.columns):
        raise DamagedRunError(name, "its columns cannot be read")
    # pydantic puts a row's keys in the order of `Row`, and drops those that it does not know.
    return replace(result, like_with_like=_frozen(values.get("like_with_like", [])))


def _rows(name: str, columns: Sequence[str], patterns: list[Properties]) -> Any:
    cells = []
    for column in columns:
        try:
            cells.append(_cells(column, patterns))
        except _UNREADABLE as fault:
            raise DamagedRunError(name, f"its patterns' {_key(column)} cannot be read") from fault
    return tuple(dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True))


def _cells(column: str, patterns: list[Properties]) -> list[Any]:
    if column == "pattern":
        itemset = cache(json.loads)  # most itemsets stand in many rows
        cells = [[itemset(text) for text in pattern["itemsets"]] for pattern in patterns]
    else:
        cells = [_restored(pattern, _key(column)) for pattern in patterns]
    hint = _COLUMNS.get(column, Any)
    if column not in COLUMNS:
        hint = hint | None
    return _adapter(list[hint]).validate_python(cells)  # type: ignore[valid-type]


def _stored(values: Mapping[str, Any]) -> dict[str, Any]:
    """What no property can hold is stored as text, beside the nearest thing that Cypher can compute with."""
    stored: dict[str, Any] = {}
    for name, value in values.items():
        key = _key(name)
        if isinstance(value, int) and int(value) not in _INTEGERS:
            stored[f"{key}Digits"] = str(value)
            stored[key] = float(value)
        elif isinstance(value, dict):
            stored[f"{key}Json"] = _json(value)
        elif isinstance(value, tuple | list) and not _is_uniform(value):
            stored[f"{key}Json"] = _json(value)
            if all(isinstance(part, int | float | None) for part in value):
                stored[key] = [math.nan if part is None else float(part) for part in value]
        else:
            stored[key] = value
    return stored


def _is_uniform(parts: Iterable[Any]) -> bool:
    """A list in a property holds values of one type, and no null."""
    kinds = {type(part) for part in parts}
    if kinds == {int}:
        return all(part in _INTEGERS for part in parts)
    return len(kinds) < 2 and kinds <= {float, str, bool}


def _restored(stored: Properties, key: str) -> Any:
    if f"{key}Digits" in stored:
        return int(stored[f"{key}Digits"])
    if f"{key}Json" in stored:
        return _frozen(json.loads(stored[f"{key}Json"]))
    return _frozen(stored.get(key))


def _frozen(value: Any) -> Any:
    """The lists in a row are tuples."""
    if isinstance(value, list):
        return tuple(_frozen(part) for part in value)
    if isinstance(value, dict):
        return {name: _frozen(part) for name, part in value.items()}
    return value


def _is_plain(hint: Any) -> bool:
    """Tell whether a field of this type is a property as it is. Any other is JSON text."""
    if get_origin(hint) in (Union, UnionType):
        return all(_is_plain(choice) for choice in get_args(hint))
    return hint in _SCALARS or hint == tuple[str, ...] or get_origin(hint) is Literal
