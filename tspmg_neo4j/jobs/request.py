"""What a job asks for: its keys, sorted into the question, its options and its graphs. Nothing is judged here."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from pydantic import Field, StrictBool
from pydantic.alias_generators import to_camel

from tspmg_neo4j.database.describing.options import PathOptions, ViewOptions
from tspmg_neo4j.errors import TspmgError, did_you_mean
from tspmg_neo4j.options.base import Options
from tspmg_neo4j.options.changes import CompareOptions, TrendOptions
from tspmg_neo4j.options.complete import CompleteOptions
from tspmg_neo4j.options.findings import DiscoverOptions, ThemeOptions
from tspmg_neo4j.options.mining import MineOptions
from tspmg_neo4j.options.tracing import ExplainOptions, SupportOptions
from tspmg_neo4j.rows.notation import parse_pattern
from tspmg_neo4j.rows.patterns import several_patterns

Keys = dict[str, Any]  # in camelCase

MODELS: dict[str, type[Options]] = {
    "mine": MineOptions,
    "discover": DiscoverOptions,
    "themes": ThemeOptions,
    "complete": CompleteOptions,
    "compare": CompareOptions,
    "trend": TrendOptions,
    "support": SupportOptions,
    "explain": ExplainOptions,
}


class JobOptions(Options):
    """What a job has besides the options of its graph and of its question."""

    question: Literal["mine", "discover", "themes", "complete", "compare", "trend", "support", "explain"] = Field(
        "mine", description="The function to call."
    )
    discover: bool = Field(False, description="The same as question: 'discover'.")
    name: str | None = Field(None, description="Names a job node, and the run that it writes.")
    write: str | None = Field(None, description="The run to write.")
    link: StrictBool | int = Field(False, description="Link the run to its top vertices: true, or so many of them.")
    max_age: float = Field(0, ge=0, description="Seconds since the graph was read, up to which that read will do.")
    every: str | None = Field(None, description="Run a job node again so long after each end, such as 1h.")
    reason_if_empty: bool = Field(False, description="Let a call with no rows yield one that has only the reason.")


def keys_of(*models: type[Options]) -> set[str]:
    return {to_camel(name) for model in models for name in model.model_fields}


SPAN_KEYS = {"since", "until", "at"}
GRAPH_KEYS = {"view", *keys_of(ViewOptions, PathOptions), *SPAN_KEYS}
_SIDES = ("before", "after")
_FURTHER_KEYS = {
    "complete": {"pattern"},
    "compare": {"pattern", "patterns", *_SIDES},
    "trend": {"pattern", "patterns"},
    "support": {"pattern", "patterns"},
    "explain": {"pattern"},
}
_NEED_A_PATTERN = {"complete": "(a) -> (?)", "support": "(a, b) -> (c)", "explain": "(a, b) -> (c)"}
_OPTION_KEYS = {name: keys_of(model) - {"rank", "patterns"} for name, model in MODELS.items()}
_QUESTION_KEYS = {name: keys | _FURTHER_KEYS.get(name, set()) for name, keys in _OPTION_KEYS.items()}
JOB_KEYS = keys_of(JobOptions).union(GRAPH_KEYS, *_QUESTION_KEYS.values())

_CYPHER_KEYS = {"edges", "transactions", "cypher", "query"}
_NESTED_KEYS = ("positions", "bands", "parameters", "synonyms", "broader", *_SIDES)  # on a node, these are JSON text
_LIFTED_KEYS = ("significance", "minLift", "maxItems")  # by 'none', since a property cannot be null


class AskedGraph(NamedTuple):
    """The keys of a view, and perhaps a span of time in it."""

    view: Keys
    since: Any
    until: Any
    at: int | str

    @classmethod
    def of(cls, keys: Keys) -> "AskedGraph":
        view = {key: value for key, value in keys.items() if key not in SPAN_KEYS}
        return cls(view, _native(keys.get("since")), _native(keys.get("until")), keys.get("at", 0))


@dataclass(frozen=True)
class Request:
    """One job, whether it came as a node or as a call."""

    job: JobOptions
    options: Keys  # of the question
    graphs: list[AskedGraph]
    patterns: list[Any]

    @property
    def run_name(self) -> str | None:
        return self.job.name if self.job.write is None else self.job.write

    @property
    def length_of_patterns(self) -> int | None:
        if not self.patterns:
            return None
        _, length = several_patterns(self.patterns)
        return length

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "Request":
        asked = _decoded(given, JOB_KEYS | {"cancel", "status"})
        job = _job_options(asked)
        _check_keys(job.question, asked)
        options = _part(asked, _OPTION_KEYS[job.question])
        options |= {key: None for key in _LIFTED_KEYS if options.get(key) == "none"}
        return cls(job, options, _graphs(job.question, asked), _patterns(job.question, asked))


def _decoded(given: Mapping[str, Any], known: set[str]) -> Keys:
    """Refuse unknown keys, and read the values."""
    cypher = given.keys() & _CYPHER_KEYS
    if cypher:
        raise TspmgError(
            f'A job cannot carry Cypher, as "{min(cypher)}" would. Put the view in a file for'
            " `tspmg worker --views FILE`, and give its name as the job's view."
        )
    unknown = given.keys() - known
    if unknown:
        key = min(unknown)
        raise TspmgError(f'There is no option "{key}".{did_you_mean(key, known)}')
    return _whole_numbers({key: _as_map(key, value) if key in _NESTED_KEYS else value for key, value in given.items()})


def _as_map(key: str, value: Any) -> Keys | None:
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError) as error:
            raise TspmgError(f"{key} must be JSON text, with names in double quotes: {error}") from None
    if not isinstance(value, dict | None):
        raise TspmgError(f"{key} must be a map. A job cannot name a file.")
    return value


def _whole_numbers(value: Any) -> Any:
    """JavaScript sends 2020 as 2020.0. A parameter stays as it is, since Cypher divides integers in another way."""
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        return int(value)
    if isinstance(value, list):
        return [_whole_numbers(part) for part in value]
    if isinstance(value, dict):
        return {key: part if key == "parameters" else _whole_numbers(part) for key, part in value.items()}
    return value


def _native(value: Any) -> Any:
    """Turn one of the driver's dates into Python's."""
    return value.to_native() if hasattr(value, "to_native") else value


def _job_options(asked: Keys) -> JobOptions:
    job = JobOptions.parse(_part(asked, keys_of(JobOptions)), camel_case=True)
    if not job.discover:
        return job
    if asked.get("question", "discover") != "discover":
        raise TspmgError(f"discover: true does not go with the question {job.question}.")
    return job.model_copy(update={"question": "discover"})


def _check_keys(question: str, asked: Keys) -> None:
    foreign = asked.keys() - keys_of(JobOptions) - GRAPH_KEYS - _QUESTION_KEYS[question]
    if foreign:
        key = min(foreign)
        takers = [name for name, keys in _QUESTION_KEYS.items() if key in keys]
        hint = f" It is for {', '.join(takers)}." if takers else ""
        raise TspmgError(f'{question} has no option "{key}".{hint}')


def _part(asked: Keys, keys: set[str]) -> Keys:
    return {key: asked[key] for key in sorted(asked.keys() & keys)}


def _graphs(question: str, asked: Keys) -> list[AskedGraph]:
    shared = _without_nulls(_part(asked, GRAPH_KEYS))
    if question != "compare":
        return [AskedGraph.of(shared)]
    before, after = (AskedGraph.of(_side(shared, asked.get(side) or {})) for side in _SIDES)
    if before == after:
        raise TspmgError("The two graphs are the same. Give before and after, each a map of the keys that differ.")
    return [before, after]


def _side(shared: Keys, given: Keys) -> Keys:
    own = _decoded(given, GRAPH_KEYS)
    parameters = shared.get("parameters", {}) | (own.get("parameters") or {})
    return _without_nulls(shared | own | {"parameters": parameters or None})


def _without_nulls(keys: Keys) -> Keys:
    return {key: value for key, value in keys.items() if value is not None}


def _patterns(question: str, asked: Keys) -> list[Any]:
    one = asked.get("pattern")
    several = asked.get("patterns")
    if one is not None and several is not None:
        raise TspmgError("Give pattern or patterns, not both.")
    if one is not None:
        return [one]
    if several is None:
        if question in _NEED_A_PATTERN:
            raise TspmgError(f"Give one pattern, such as pattern: '{_NEED_A_PATTERN[question]}'.")
        return []
    if isinstance(several, str):
        is_json = several.lstrip().startswith("[")
        several = _whole_numbers(parse_pattern(several)) if is_json else [several]
    if not isinstance(several, list) or not several:
        raise TspmgError("patterns must be a list of one or more patterns.")
    return several
