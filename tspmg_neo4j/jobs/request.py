"""What a job asks for: its keys, sorted into the question, its options and its graphs. Nothing is judged here."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field, StrictBool
from pydantic.alias_generators import to_camel

from tspmg_neo4j.database.describing.options import PathOptions, ViewOptions
from tspmg_neo4j.errors import TspmgError, did_you_mean
from tspmg_neo4j.options.base import Options
from tspmg_neo4j.options.changes import CompareOptions, TrendOptions
from tspmg_neo4j.options.findings import DiscoverOptions
from tspmg_neo4j.options.mining import MineOptions
from tspmg_neo4j.options.tracing import ExplainOptions, SupportOptions
from tspmg_neo4j.rows.notation import parse_pattern

Keys = dict[str, Any]  # in camelCase

MODELS: dict[str, type[Options]] = {
    "mine": MineOptions,
    "discover": DiscoverOptions,
    "compare": CompareOptions,
    "trend": TrendOptions,
    "support": SupportOptions,
    "explain": ExplainOptions,
}


class JobOptions(Options):
    """What a job has besides the options of its graph and of its question."""

    question: Literal["mine", "discover", "compare", "trend", "support", "explain"] = Field(
        "mine", description="The function to call."
    )
    discover: bool = Field(False, description="The same as question: 'discover'.")
    name: str | None = Field(None, description="Names a job node, and the run that it writes.")
    write: str | None = Field(None, description="The run to write.")
    link: StrictBool | int = Field(False, description="Link the run to its top vertices: true, or so many of them.")
    max_age: float = Field(0, ge=0, description="Seconds since the graph was read, up to which that read will do.")


def keys_of(*models: type[Options]) -> set[str]:
    return {to_camel(name) for model in models for name in model.model_fields}


VIEW_KEYS = keys_of(ViewOptions, PathOptions)
SPAN_KEYS = ("since", "until", "at")
GRAPH_KEYS = {"view", *VIEW_KEYS, *SPAN_KEYS}
_SIDES = ("before", "after")
_FURTHER_KEYS = {"compare": {*_SIDES}, "support": {"pattern", "patterns"}, "explain": {"pattern"}}
_QUESTION_KEYS = {name: keys_of(model) - {"rank"} | _FURTHER_KEYS.get(name, set()) for name, model in MODELS.items()}
JOB_KEYS = keys_of(JobOptions).union(GRAPH_KEYS, *_QUESTION_KEYS.values())

_CYPHER_KEYS = {"edges", "transactions", "cypher", "query"}
_NESTED_KEYS = ("positions", "bands", "parameters", "synonyms", *_SIDES)  # on a node, these are JSON text
_LIFTED_KEYS = ("significance", "minLift", "maxItems")  # by 'none', since a property cannot be null


@dataclass(frozen=True)
class Request:
    """One job, whether it came as a node or as a call."""

    job: JobOptions
    options: Keys  # of the question
    graphs: list[Keys]
    patterns: list[Any]

    @property
    def run_name(self) -> str | None:
        return self.job.name if self.job.write is None else self.job.write

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "Request":
        asked = _decoded(given, JOB_KEYS | {"cancel", "status"})
        job = JobOptions.parse(_part(asked, keys_of(JobOptions)), camel_case=True)
        if job.discover:
            if asked.get("question", "discover") != "discover":
                raise TspmgError(f"discover: true does not go with the question {job.question}.")
            job = job.model_copy(update={"question": "discover"})
        for key in sorted(asked.keys() - keys_of(JobOptions) - GRAPH_KEYS - _QUESTION_KEYS[job.question]):
            takers = [name for name, keys in _QUESTION_KEYS.items() if key in keys]
            hint = f" It is for {', '.join(takers)}." if takers else ""
            raise TspmgError(f'{job.question} has no option "{key}".{hint}')
        own = _part(asked, keys_of(MODELS[job.question]))
        own |= {key: None for key in _LIFTED_KEYS if own.get(key) == "none"}
        shared = _set(_part(asked, GRAPH_KEYS))
        graphs = [_side(shared, asked, side) for side in _SIDES] if job.question == "compare" else [shared]
        if graphs[:1] == graphs[1:]:
            raise TspmgError("The two graphs are the same. Give before and after, each a map of the keys that differ.")
        return cls(job, own, graphs, _patterns(asked) if "pattern" in _QUESTION_KEYS[job.question] else [])


def _decoded(given: Mapping[str, Any], known: set[str]) -> Keys:
    """Refuse unknown keys, and read the nested ones."""
    for key in sorted(given.keys() & _CYPHER_KEYS):
        raise TspmgError(
            f'A job cannot carry Cypher, as "{key}" would. Put the view in a file for `tspmg worker --views FILE`,'
            " and give its name as the job's view."
        )
    for key in sorted(given.keys() - known):
        raise TspmgError(f'There is no option "{key}".{did_you_mean(key, known)}')
    return {key: _as_map(key, value) if key in _NESTED_KEYS else value for key, value in given.items()}


def _as_map(key: str, value: Any) -> Keys | None:
    try:
        value = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError) as error:
        raise TspmgError(f"{key} must be JSON text, with names in double quotes: {error}") from None
    if not isinstance(value, dict | None):
        raise TspmgError(f"{key} must be a map. A job cannot name a file.")
    return value


def _part(asked: Keys, keys: set[str]) -> Keys:
    return {key: asked[key] for key in sorted(asked.keys() & keys)}


def _side(shared: Keys, asked: Keys, side: str) -> Keys:
    own = _decoded(asked.get(side) or {}, GRAPH_KEYS)
    parameters = shared.get("parameters", {}) | (own.get("parameters") or {})
    return _set(shared | own | {"parameters": parameters or None})


def _set(keys: Keys) -> Keys:
    return {key: value for key, value in keys.items() if value is not None}


def _patterns(asked: Keys) -> list[Any]:
    one, several = asked.get("pattern"), asked.get("patterns")
    if (one is None) == (several is None):
        raise TspmgError("Give one pattern, such as pattern: '(a, b) -> (c)'. For support, patterns is a list of them.")
    if isinstance(several, str):
        several = parse_pattern(several) if several.lstrip().startswith("[") else [several]
    if not isinstance(several, list | None):
        raise TspmgError("patterns must be a list of patterns.")
    return [parse_pattern(each) if isinstance(each, str) else each for each in ([one] if several is None else several)]
