"""A result as the properties of its run and pattern nodes, and back. Fields and columns are not named here."""

import json
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import MISSING, asdict, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from pydantic.alias_generators import to_camel

from tspmg_neo4j.answers import COLUMNS, Row
from tspmg_neo4j.errors import TspmgError, listed
from tspmg_neo4j.result import Result

FORMAT_VERSION = 2
KNOWN_VERSIONS = (1, 2)  # the second only adds properties, which a reader of the first would silently drop

_SCALARS: dict[Any, Any] = {NoneType: NoneType, str: str, bool: bool, int: int | float, float: int | float}
_INTEGERS = range(-(2**63), 2**63)  # Cypher's

Properties = Mapping[str, Any]

_hints: Any = cache(get_type_hints)
_key = cache(to_camel)
_json = json.JSONEncoder(ensure_ascii=False, default=asdict).encode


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


def run_properties(result: Result) -> Properties:
    values = {
        name: getattr(result, name) if _is_plain(hint) else _json(getattr(result, name))
        for name, hint in _hints(Result).items()
        if name != "rows"
    }
    return _stored(values) | {"formatVersion": FORMAT_VERSION, "patterns": len(result)}


def pattern_properties(row: Row, place: int) -> Properties:
    figures = {name: value for name, value in row.items() if name != "pattern"}
    return _stored(figures) | {"row": place, "itemsets": [_json(itemset) for itemset in row["pattern"]]}


def to_result(name: str, run: Properties, patterns: list[Properties]) -> Result:
    """Restore the result from patterns in any order, or say what is wrong with them."""
    by_row = {str(pattern.get("row")): pattern for pattern in patterns}
    if len(patterns) != run.get("patterns") or by_row.keys() != {*map(str, range(len(patterns)))}:
        raise DamagedRunError(name, "its list of patterns is not whole")
    about, itemset = {}, cache(lambda text: _checked(json.loads(text), tuple[str, ...]))
    rows: Any = tuple({} for _ in patterns)
    ordered = [by_row[str(place)] for place in range(len(patterns))]
    try:
        for field in fields(Result):
            part, hint = _key(field.name), _hints(Result)[field.name]
            optional = field.default is not MISSING or field.default_factory is not MISSING
            value = _restored(run, part)
            if field.name != "rows" and (value is not None or not optional or NoneType in _choices(hint)):
                about[field.name] = _checked(value if value is None or _is_plain(hint) else json.loads(value), hint)
        part = "columns"
        if not {"pattern", "text"} <= {*about["columns"]}:
            raise KeyError(part)
        for column in about["columns"]:
            part = f"patterns' {_key(column)}"
            cells: list[Any]
            if column == "pattern":
                cells = [tuple(map(itemset, pattern["itemsets"])) for pattern in ordered]
            else:
                cells = [_restored(pattern, _key(column)) for pattern in ordered]
                _check_column(column, cells)
            for row, cell in zip(rows, cells, strict=True):
                row[column] = cell
    except (KeyError, TypeError, ValueError) as fault:
        raise DamagedRunError(name, f"its {part} cannot be read") from fault
    return Result(rows, **about)


def _check_column(name: str, cells: list[Any]) -> None:
    for cell in {type(cell): cell for cell in cells}.values():
        if cell is not None or name in COLUMNS:
            _checked(cell, _hints(Row).get(name, Any))


def _stored(values: Mapping[str, Any]) -> dict[str, Any]:
    """What no property can hold is stored as text, beside the nearest thing that Cypher can compute with."""
    stored = {}
    for name, value in values.items():
        key = _key(name)
        if isinstance(value, int) and int(value) not in _INTEGERS:
            stored[f"{key}Digits"], value = str(value), float(value)
        elif isinstance(value, dict) or (isinstance(value, tuple | list) and not _is_uniform(value)):
            stored[f"{key}Json"] = _json(value)
            numeric = not isinstance(value, dict) and all(isinstance(part, int | float | None) for part in value)
            value = [math.nan if part is None else float(part) for part in value] if numeric else None
        stored[key] = value
    return stored


def _is_uniform(parts: Iterable[Any]) -> bool:
    """A list in a property holds values of one type, and no null."""
    kinds = {*map(type, parts)}
    return (
        all(part in _INTEGERS for part in parts) if kinds == {int} else len(kinds) < 2 and kinds <= {float, str, bool}
    )


def _restored(stored: Properties, key: str) -> Any:
    if f"{key}Digits" in stored:
        return int(stored[f"{key}Digits"])
    return _frozen(json.loads(stored[f"{key}Json"]) if f"{key}Json" in stored else stored.get(key))


def _frozen(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_frozen, value))
    return {name: _frozen(part) for name, part in value.items()} if isinstance(value, dict) else value


def _choices(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def _is_plain(hint: Any) -> bool:
    """Tell whether a field of this type is a property as it is. Any other is JSON text."""
    return hint == tuple[str, ...] or all(one in _SCALARS or get_origin(one) is Literal for one in _choices(hint))


def _checked(value: Any, hint: Any) -> Any:
    if value is None and NoneType not in _choices(hint):
        raise TypeError(f"not a {hint}")
    return _typed(value, hint)


def _typed(value: Any, hint: Any) -> Any:
    """Give a JSON value the tuples and classes that `hint` asks for. pydantic takes no `TypedDict` of Python 3.11."""
    for choice in _choices(hint):
        kind, inner = get_origin(choice) or choice, get_args(choice)
        with suppress(TypeError):
            if value is None or kind in (Any, Literal) or isinstance(value, _SCALARS.get(kind, ())):
                return value
            if isinstance(value, dict) and (is_dataclass(kind) or is_typeddict(kind)):
                return choice(**{name: _typed(part, _hints(kind).get(name, Any)) for name, part in value.items()})
            if isinstance(value, dict) and kind in (dict, Mapping):
                return {inner[0](name): _typed(part, inner[1]) for name, part in value.items()}
            if isinstance(value, list | tuple) and hasattr(kind, "_fields"):  # a NamedTuple
                return kind(*map(_typed, value, _hints(kind).values()))
            if isinstance(value, list | tuple) and kind in (list, tuple):
                each = inner[:1] * len(value) if kind is list or ... in inner else inner
                return kind(_typed(*pair) for pair in zip(value, each, strict=True))
    raise TypeError(f"not a {hint}")
