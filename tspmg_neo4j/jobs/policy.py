"""What a job may read and spend. It is data from someone who may have fewer rights than the worker."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field
from pydantic.alias_generators import to_camel

import tspmg_neo4j as tspmg
from tspmg_neo4j.database.database import Database
from tspmg_neo4j.database.layout import DEFAULT_PROPERTY, TIMES_PROPERTY, Shape
from tspmg_neo4j.database.shapes import label_shape, path_shape
from tspmg_neo4j.database.view import DeclaredView, View
from tspmg_neo4j.database.view_options import CypherQueries, PathOptions, ViewOptions
from tspmg_neo4j.errors import Option, TspmgError, did_you_mean
from tspmg_neo4j.jobs.options import WorkerOptions
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options import AUTO_TIME_LIMIT, DEFAULT_SAMPLES, DiscoverOptions, MineOptions, Options
from tspmg_neo4j.result import Result
from tspmg_neo4j.runtime.cores import usable_cores
from tspmg_neo4j.sampling.sizes import SampleLimitError

MAX_VIEW_NAMES = 100  # labels and relationship types, which become query text


class JobOptions(Options):
    """What a job has besides the options of a view and of `mine`."""

    name: str = Field(description="The name of the run to write.")
    discover: bool = Field(False, description="Call discover instead of mine.")
    view: str | None = Field(None, description="A view from the worker's file, instead of nodeLabels and the like.")


def keys_of(*models: type[Options]) -> set[str]:
    return {to_camel(name) for model in models for name in model.model_fields}


_VIEW_KEYS = keys_of(ViewOptions, PathOptions)
JOB_KEYS = keys_of(JobOptions, DiscoverOptions) | _VIEW_KEYS
_CYPHER_KEYS = {"edges", "transactions", "cypher", "query"}
_NESTED_KEYS = ("positions", "bands", "parameters", "synonyms")  # a property cannot hold a map, so these are JSON text


class Policy:
    """Runs what jobs ask for, within one worker's options."""

    def __init__(self, db: Database, options: WorkerOptions) -> None:
        self.db, self.options = db, options
        self.readable = {DEFAULT_PROPERTY, TIMES_PROPERTY, *options.allow_properties}
        self.views = _read_views(db, options.views) if options.views else {}

    def parse(self, asked: Mapping[str, Any]) -> JobOptions:
        """Refuse unknown keys, and return the job's own options."""
        for key in sorted(asked.keys() & _CYPHER_KEYS):
            raise TspmgError(
                f'A job cannot carry Cypher, as "{key}" would. Put the view in a file for `tspmg worker --views FILE`,'
                " and give its name as the job's view."
            )
        for key in sorted(asked.keys() - JOB_KEYS):
            raise TspmgError(f'There is no option "{key}".{did_you_mean(key, JOB_KEYS | {"cancel", "status"})}')
        return JobOptions.parse(_part(asked, JobOptions), camel_case=True)

    def run(self, job: JobOptions, asked: Mapping[str, Any], monitor: Monitor) -> Result:
        model = DiscoverOptions if job.discover else MineOptions
        view = self._view(job, {key: asked[key] for key in sorted(asked.keys() & _VIEW_KEYS)})
        own_length = {"length": len(view.positions) - 1} if view.positions else {}
        options = self._capped(model.parse(own_length | _part(asked, DiscoverOptions), camel_case=True))
        try:
            result = (tspmg.discover if job.discover else tspmg.mine)(view, monitor=monitor, **options)
        except SampleLimitError as error:
            raise TspmgError(f"That epsilon needs more samples than {self.cap('samples')}") from error
        if len(result) > self.options.max_k:
            raise TspmgError(f"More patterns reach minFrequency than {self.cap('k')} Or give k.")
        if options.get("k", 0) > self.options.max_k:  # only there to notice too many rows
            result = replace(result, options={**result.options, "k": None})
        if "top_vertex" in result.columns and not (job.view or self._may_name_vertices(view)):
            rows, alike = (
                tuple(row | {"top_vertex": None} for row in some) for some in (result.rows, result.like_with_like)
            )
            result = replace(result, rows=rows, like_with_like=alike)
        return result

    def cap(self, name: str) -> str:
        most = getattr(self.options, f"max_{name}")
        return f"this worker's limit of {most:,.15g}, which is set by `tspmg worker --max-{name}`."

    def _capped(self, asked: MineOptions) -> dict[str, Any]:
        """Return the options that were given, and defaults that keep within the caps. Refuse what does not."""
        limits, options = self.options, asked.model_dump(exclude_unset=True)
        for name, cap in (("k", "k"), ("length", "length"), ("samples", "samples"), ("time_limit", "seconds")):
            if options.get(name, 0) > getattr(limits, f"max_{cap}"):
                raise TspmgError(Option(name, options[name]), f" is above {self.cap(cap)}")
        if asked.row_limit is None:
            options["k"] = limits.max_k + 1
        elif asked.row_limit > limits.max_k:
            options["k"] = limits.max_k
        if asked.epsilon is None and limits.max_samples < DEFAULT_SAMPLES:
            options.setdefault("samples", limits.max_samples)
        options["sample_limit"] = min(asked.sample_limit, limits.max_samples)
        if asked.method == "auto" and limits.max_seconds < 2 * AUTO_TIME_LIMIT:
            options.setdefault("time_limit", limits.max_seconds / 2)  # leaves time to read the graph
        # Threads change no answer, so a wish for more than the worker has is no error.
        threads = limits.concurrency or usable_cores()
        return options | {"concurrency": min(asked.concurrency or threads, threads)}

    def _view(self, job: JobOptions, asked: Mapping[str, Any]) -> View:
        if job.view is not None:
            if asked:
                raise TspmgError(f"Give view or {min(asked)}, not both.")
            if job.view not in self.views:
                hint = did_you_mean(job.view, self.views) or " It takes its views from `tspmg worker --views FILE`."
                raise TspmgError(f'This worker has no view "{job.view}".{hint}')
            return self.views[job.view]
        asked = {key: _from_json(key, value) if key in _NESTED_KEYS else value for key, value in asked.items()}
        if asked.keys() & {"path", "positions"}:
            for key in sorted(asked.keys() - keys_of(PathOptions)):
                raise TspmgError(f"{key} does not go with path. Each of the positions has options of its own.")
            shape = path_shape(self.db.connection, PathOptions.parse(asked, camel_case=True), camel_case=True)
        else:
            shape = label_shape(self.db.connection, ViewOptions.parse(asked, camel_case=True))
        self._check_names(shape)
        return DeclaredView(shape)

    def _check_names(self, shape: Shape) -> None:
        """Refuse a view that reads a property which is not allowed. A comparison reveals one just as well."""
        read: list[tuple[str | None, str | Option]] = [(condition.name, "a WHERE") for condition in shape.conditions]
        for layout in shape.layouts:
            contents = layout.contents
            if isinstance(contents.synonyms, Path):
                raise TspmgError("A job cannot name a file. Give ", Option("synonyms"), " as a JSON object.")
            option = Option(f"{'transactions' if contents.form == 'strings' else contents.form}_property")
            read += [(name, option) for name in contents.properties]
            read += [(layout.key_property, Option("key_property")), (contents.time_property, Option("time_property"))]
        for name, reader in read:
            if name is not None and name not in self.readable:
                raise TspmgError(
                    f'Jobs may not read the property "{name}", as ',
                    reader,
                    f' would. To let them, start the worker with `--allow-properties "{name}"`.',
                )
        edges = [layout.edge.relationship for layout in shape.layouts if layout.edge]
        if sum(len(part.names) for part in (*shape.nodes, *shape.relationships, *edges)) > MAX_VIEW_NAMES:
            raise TspmgError(f"A job may name at most {MAX_VIEW_NAMES} labels and relationship types.")

    def _may_name_vertices(self, view: View) -> bool:
        """A view takes any unique property for its key, and that may be an e-mail address."""
        return isinstance(view, DeclaredView) and all(
            layout.naming.properties <= self.readable for layout in view.shape().layouts
        )


def _from_json(key: str, value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError) as error:
        raise TspmgError(f"{key} must be JSON text, with names in double quotes: {error}") from None


def _part(asked: Mapping[str, Any], model: type[Options]) -> dict[str, Any]:
    return {key: asked[key] for key in sorted(asked.keys() & keys_of(model))}


def _read_views(db: Database, path: Path) -> dict[str, View]:
    try:
        tables = tomllib.loads(path.expanduser().read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise TspmgError(f"Cannot read the views in {path}: {error}") from error
    views = {}
    for name, table in tables.items():
        if not isinstance(table, dict):
            raise TspmgError(f'In {path}, "{name}" must stand under the name of a view, such as [papers].')
        try:
            if "edges" in table or "transactions" in table:
                views[name] = db.cypher_view(**CypherQueries.parse(table).model_dump(exclude_unset=True))
            else:
                views[name] = db.path_view(**dict(PathOptions.parse(table))) if "path" in table else db.view(**table)
            views[name].description = f'the worker\'s view "{name}"'  # its queries and values are not for every reader
        except TspmgError as error:
            raise TspmgError(f'The view "{name}" in {path}: ', *error.args) from error
    return views
