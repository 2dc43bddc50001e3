"""Answers a job's question, within what the worker lets it spend and see."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import tspmg_neo4j as tspmg
from tspmg_neo4j.database.database import Database
from tspmg_neo4j.database.storing.links import link
from tspmg_neo4j.database.storing.options import LinkOptions
from tspmg_neo4j.database.views.view import View
from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.jobs.options import WorkerOptions
from tspmg_neo4j.jobs.reads import Reads, with_keys
from tspmg_neo4j.jobs.request import MODELS, SPAN_KEYS, Keys, Request
from tspmg_neo4j.jobs.views import Views
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.base import Options
from tspmg_neo4j.options.mining import AUTO_TIME_LIMIT, DEFAULT_SAMPLES, MineOptions
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.patterns import several_patterns
from tspmg_neo4j.runtime.cores import usable_cores
from tspmg_neo4j.sampling.sizes import SampleLimitError

_CAPS = {"k": "k", "top": "k", "length": "length", "samples": "samples", "time_limit": "seconds"}


class Outcome(NamedTuple):
    result: Result
    run_name: str | None
    link: Callable[[], object] | None = None  # to be called once the run is written


class _Source(NamedTuple):
    view: View
    graph: Any  # a `Graph`, or a view that is sampled where it is
    hidden: set[str]  # the properties that name its vertices, and that jobs may not read


class Policy:
    """Runs what jobs ask for, within one worker's options."""

    def __init__(self, db: Database, options: WorkerOptions) -> None:
        self.options, self.views, self.reads = options, Views(db, options), Reads(1e6 * options.cache_megabytes)

    def run(self, request: Request, monitor: Monitor) -> Outcome:
        described = [{key: one[key] for key in one if key not in SPAN_KEYS} for one in request.graphs]
        views, model = [*map(self.views.allowed, described)], MODELS[request.job.question]
        own_length = {"length": len(views[0].positions) - 1} if views[0].positions and not request.patterns else {}
        asked = model.parse(own_length | request.options, camel_case=True)
        options, top = self._capped(asked, request), self._linked_vertices(request, views[-1])
        try:
            sources = self._sources(request, views, described, asked, monitor)
            before_mining = dict(monitor.timings)
            result = _ask(request, [source.graph for source in sources], options, monitor)
        except SampleLimitError as error:
            raise TspmgError(f"That epsilon needs more samples than {self.cap('samples')}") from error
        finally:
            self.reads.trim()
        if len(result) > self.options.max_k:
            raise TspmgError(f"More patterns reach minFrequency than {self.cap('k')} Or give k.")
        if (options.get("k") or 0) > self.options.max_k:  # only there to notice too many rows
            result = replace(result, options={**result.options, "k": None})
        total = {"total": result.timings["total"] + sum(before_mining.values())}
        result = replace(result, timings=before_mining | result.timings | total)
        view, _, hidden = sources[-1]
        result, name = _anonymous(result, min(hidden)) if hidden else result, request.run_name
        if not top or name is None:
            return Outcome(result, name)
        return Outcome(result, name, partial(link, self.views.db.connection, name, result, view, top, monitor))

    def cap(self, name: str) -> str:
        most = getattr(self.options, f"max_{name}")
        return f"this worker's limit of {most:,.15g}, which is set by `tspmg worker --max-{name}`."

    def _linked_vertices(self, request: Request, view: View) -> int:
        """Return how many vertices to link at each position of a row, and refuse now what could not be linked."""
        if not (wish := request.job.link):
            return 0
        if not self.options.allow_links:
            raise TspmgError("Jobs may not link to your nodes. To let them, start the worker with `--allow-links`.")
        if request.run_name is None:
            raise TspmgError("Links start at a stored run, so link needs write.")
        view.shape()
        return LinkOptions.parse({"top": None if wish is True else wish}).top

    def _sources(
        self, request: Request, views: list[View], described: list[Keys], asked: Options, monitor: Monitor
    ) -> list[_Source]:
        """Read each graph, once if two differ only in their span of time."""
        sampled = isinstance(asked, MineOptions) and asked.method == "sample" and not asked.timed_positions()
        sources, read = [], None
        for view, keys, whole in zip(views, request.graphs, described, strict=True):
            since, until, at = (_native(keys.get(key)) for key in SPAN_KEYS)
            spanned = since is not None or until is not None
            graph: Any
            if sampled and view.samples_in_place and not spanned:
                graph, naming = with_keys(view)
            else:
                if read is None or whole != described[0]:
                    read = self.reads.of(view, whole, request.job.max_age, monitor)
                graph, naming = read.graph.between(since, until, at or 0) if spanned else read.graph, read.keys
            view = view.between(since, until, at or 0) if spanned else view
            # A view takes any unique property for its key, and that may be an e-mail address.
            sources.append(_Source(view, graph, set() if "view" in keys else naming - self.views.readable))
        return sources

    def _capped(self, asked: Options, request: Request) -> dict[str, Any]:
        """Return the options that were given, and defaults that keep within the caps. Refuse what does not."""
        limits, options = self.options, asked.model_dump(exclude_unset=True)
        named = {"length": several_patterns(request.patterns)[1]} if not isinstance(asked, MineOptions) else {}
        for name, value in (options | named).items():
            if name in _CAPS and (value or 0) > getattr(limits, f"max_{_CAPS[name]}"):
                raise TspmgError(Option(name, value), f" is above {self.cap(_CAPS[name])}")
        if len(request.patterns) > limits.max_k:
            raise TspmgError(f"There are more patterns than {self.cap('k')}")
        if isinstance(asked, MineOptions):
            if asked.row_limit is None:
                options["k"] = limits.max_k + 1
            elif asked.row_limit > limits.max_k:
                options["k"] = limits.max_k
            if asked.epsilon is None and limits.max_samples < DEFAULT_SAMPLES:
                options["samples"] = asked.samples or limits.max_samples
            options["sample_limit"] = min(asked.sample_limit, limits.max_samples)
            if asked.method == "auto" and limits.max_seconds < 2 * AUTO_TIME_LIMIT:
                options["time_limit"] = asked.time_limit or limits.max_seconds / 2  # leaves time to read the graph
        # Threads change no answer, so a wish for more than the worker has is no error.
        threads = limits.concurrency or usable_cores()
        return options | {"concurrency": min(options.get("concurrency") or threads, threads)}


def _native(value: Any) -> Any:
    """Turn one of the driver's dates into Python's."""
    return value.to_native() if hasattr(value, "to_native") else value


def _ask(request: Request, graphs: list[Any], options: dict[str, Any], monitor: Monitor) -> Result:
    question = request.job.question
    if question != "explain":
        named = [request.patterns] if question == "support" else []
        return getattr(tspmg, question)(*graphs, *named, monitor=monitor, **options)
    # An explanation becomes the pattern's row of `support`, with three more columns.
    found = tspmg.explain(graphs[0], request.patterns[0], monitor=monitor, **options)
    shared = {name: value for name, value in options.items() if name in MODELS["support"].model_fields}
    shared["random_seed"] = found.random_seed
    result = tspmg.support(graphs[0], request.patterns, monitor=monitor, **shared)
    names = ("support", "frequency", "low", "high", "paths", "vertices", "examples")
    row: Any = {**result.rows[0], **{name: getattr(found, name) for name in names}}
    return replace(result, rows=(row,))


def _anonymous(result: Result, key: str) -> Result:
    """Take the names of vertices out of a result."""

    def hide(row: Any) -> Any:
        row = row | ({"top_vertex": None} if "top_vertex" in row else {})
        for column, name in (("vertices", "vertex"), ("examples", "path")):
            row |= {column: tuple(entry | {name: None} for entry in row[column])} if column in row else {}
        return row

    if not {"top_vertex", "vertices"} & {*result.columns}:
        return result
    reason = f'{result.reason} Vertices are not named, unless the worker has `--allow-properties "{key}"`.'
    rows, alike = (tuple(map(hide, some)) for some in (result.rows, result.like_with_like))
    return replace(result, rows=rows, like_with_like=alike, reason=reason.strip())
