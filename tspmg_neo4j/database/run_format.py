"""A result as the properties of its run and pattern nodes, and back."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from pydantic.alias_generators import to_camel

from tspmg_neo4j.answers import Origin, ReadReport, Row
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.result import Result

FORMAT_VERSION = 1

_PLAIN = ("length", "total", "method", "exact", "reason", "random_seed", "samples", "effective_samples")

Properties = Mapping[str, Any]


def check_version(name: str, version: Any) -> None:
    if version != FORMAT_VERSION:
        raise TspmgError(
            f'The run "{name}" has formatVersion {version!r}, and this release knows only {FORMAT_VERSION}.'
            " Upgrade tspmg-neo4j to use it."
        )


def run_properties(result: Result) -> Properties:
    return {
        **_stored({name: getattr(result, name) for name in _PLAIN}),
        "formatVersion": FORMAT_VERSION,
        "patterns": len(result),
        "columns": result.columns,
        "options": _json(result.options),
        "read": _json(result.read and asdict(result.read)),
        "timings": _json(result.timings),
        "positions": result.positions,
        "origins": _json([asdict(origin) for origin in result.origins]),
    }


def pattern_properties(row: Row, place: int) -> Properties:
    figures = {name: value for name, value in row.items() if name != "pattern"}
    return {**_stored(figures), "row": place, "itemsets": [_json(itemset) for itemset in row["pattern"]]}


def to_result(run: Properties, patterns: Iterable[Properties]) -> Result:
    columns = _spellings(run["columns"])
    rows: Any = tuple(
        _restored(pattern, columns) | {"pattern": tuple(tuple(json.loads(itemset)) for itemset in pattern["itemsets"])}
        for pattern in patterns
    )
    read = json.loads(run["read"])
    return Result(
        rows,
        **_restored(run, _spellings(_PLAIN)),
        options=json.loads(run["options"]),
        read=read and ReadReport(**read),
        timings=json.loads(run["timings"]),
        columns=tuple(columns),
        positions=tuple(run.get("positions", ())),
        origins=tuple(Origin(**origin) for origin in json.loads(run.get("origins", "[]"))),
    )


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _spellings(names: Iterable[str]) -> dict[str, str]:
    return {name: to_camel(name) for name in names}


def _stored(values: Mapping[str, Any]) -> dict[str, Any]:
    """Cypher's integers have 64 bits, so a larger one is stored as a float, with its digits beside it."""
    stored = {}
    for name, value in values.items():
        key = to_camel(name)
        if isinstance(value, int) and not -(2**63) <= value < 2**63:
            stored[f"{key}Digits"], value = str(value), float(value)
        stored[key] = value
    return stored


def _restored(stored: Properties, spellings: Mapping[str, str]) -> dict[str, Any]:
    return {
        name: int(stored[f"{key}Digits"]) if f"{key}Digits" in stored else stored.get(key)
        for name, key in spellings.items()
    }
