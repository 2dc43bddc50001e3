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
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.jobs.anonymity import without_vertices
from tspmg_neo4j.jobs.caps import cap_in_words, capped
from tspmg_neo4j.jobs.job_view import JobView
from tspmg_neo4j.jobs.options import WorkerOptions
from tspmg_neo4j.jobs.reads import Reads, name_of
from tspmg_neo4j.jobs.request import MODELS, AskedGraph, Request
from tspmg_neo4j.jobs.views import Views
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.questions.explain import explain_as_result
from tspmg_neo4j.result import Result
from tspmg_neo4j.sampling.sizes import SampleLimitError


class Outcome(NamedTuple):
    result: Result
    request: Request
    link: Callable[[Monitor], None] | None = None  # to be called once the run is written


class Policy:
    """Runs what jobs ask for, within one worker's options."""

    def __init__(self, db: Database, options: WorkerOptions) -> None:
        self.db = db
        self.options = options
        self.views = Views(db, options)
        self.reads = Reads(1e6 * options.cache_megabytes)

    def run(self, request: Request, monitor: Monitor) -> Outcome:
        views = self._views(request)
        options = self._options(request, views[0])
        top = self._linked_vertices(request, views[-1])
        try:
            result = self._recalled(request, views, options)
            if result is None:
                result = self._answer(request, views, options, monitor)
                self._remember(request, views, options, result)
        finally:
            self.reads.trim()
        if not top:
            return Outcome(result, request)
        return Outcome(result, request, partial(self._link, request, result, views[-1], top))

    def _views(self, request: Request) -> list[JobView]:
        """Return the view of each graph. Two graphs that differ only in their span of time share one, and its read."""
        allowed = [self.views.allowed(graph.view) for graph in request.graphs]
        by_name = {one.name: JobView(one, self.reads, request.job.max_age) for one in allowed}
        return [by_name[one.name] for one in allowed]

    def _options(self, request: Request, view: View) -> dict[str, Any]:
        model = MODELS[request.job.question]
        implied = {}
        if "length" in model.model_fields:
            if request.patterns:
                implied["length"] = request.length_of_patterns
            elif view.positions:
                implied["length"] = len(view.positions) - 1
        return capped(self.options, model.parse(implied | request.options, camel_case=True), request)

    def _linked_vertices(self, request: Request, view: View) -> int:
        """Return how many vertices to link at each position of a row, and refuse now what could not be linked."""
        wish = request.job.link
        if not wish:
            return 0
        if not self.options.allow_links:
            raise TspmgError("Jobs may not link to your nodes. To let them, start the worker with `--allow-links`.")
        if request.run_name is None:
            raise TspmgError("Links start at a stored run, so link needs write.")
        if request.job.question == "themes":
            raise TspmgError("Links start at patterns, and the rows of themes are groups of items.")
        view.definition()
        return LinkOptions.parse({"top": None if wish is True else wish}).top

    def _recalled(self, request: Request, views: list[JobView], options: dict[str, Any]) -> Result | None:
        if views[-1].read is None:
            return None
        return views[-1].read.answer_to(_question_name(request, views, options))

    def _remember(self, request: Request, views: list[JobView], options: dict[str, Any], result: Result) -> None:
        if views[-1].read is not None and all(view.was_projected for view in views):
            views[-1].read.keep_answer(_question_name(request, views, options), result)

    def _answer(self, request: Request, views: list[JobView], options: dict[str, Any], monitor: Monitor) -> Result:
        graphs = [_within_span(view, graph) for view, graph in zip(views, request.graphs, strict=True)]
        try:
            result = _ask(request, graphs, options | {"monitor": monitor})
        except SampleLimitError as error:
            raise TspmgError(f"That epsilon needs more samples than {cap_in_words(self.options, 'samples')}") from error
        if len(result) > self.options.max_k:
            raise TspmgError(f"The answer has more rows than {cap_in_words(self.options, 'k')} Or give k.")
        if (options.get("k") or 0) > self.options.max_k:  # it was only there to notice too many rows
            result = replace(result, options=result.options | {"k": None})
        if views[-1].allowed.is_workers:
            return result
        forbidden = views[-1].key_properties() - self.views.readable
        return without_vertices(result, min(forbidden)) if forbidden else result

    def _link(self, request: Request, result: Result, view: JobView, top: int, monitor: Monitor) -> None:
        assert request.run_name is not None
        view.read_again()  # while `link` holds the ids: in an earlier read, one may have named another node
        try:
            link(self.db.connection, request.run_name, result, _within_span(view, request.graphs[-1]), top, monitor)
        finally:
            self.reads.trim()


def _question_name(request: Request, views: list[JobView], options: dict[str, Any]) -> str:
    """Return all that decides an answer, down to the very reads."""
    reads = [None if view.read is None else view.read.started for view in views]
    graphs = [list(graph) for graph in request.graphs]
    return name_of([request.job.question, options, request.patterns, graphs, reads])


def _within_span(view: View, graph: AskedGraph) -> View:
    if graph.since is None and graph.until is None:
        return view
    return view.between(graph.since, graph.until, graph.at)


def _ask(request: Request, graphs: list[Any], keywords: dict[str, Any]) -> Result:
    question = request.job.question
    if question == "explain":
        return explain_as_result(graphs[0], request.patterns[0], **keywords)
    if question == "complete":
        return tspmg.complete(graphs[0], request.patterns[0], **keywords)
    if request.patterns:
        keywords = keywords | {"patterns": request.patterns}
    return getattr(tspmg, question)(*graphs, **keywords)
