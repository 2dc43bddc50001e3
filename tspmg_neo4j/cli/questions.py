"""The commands that ask a question of a graph."""

from collections.abc import Callable
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any

import click

import tspmg_neo4j as tspmg
from tspmg_neo4j.cli import patterns
from tspmg_neo4j.cli.flags import Argument, Flag, Given, command, flags_of, spell, switch
from tspmg_neo4j.cli.output import FORMAT, OUTPUT, REPORT, WRITE, Answered, deliver, show
from tspmg_neo4j.cli.sources import FILE, KINDS, PARAMETER, SOURCE, check_source, source
from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.options.base import Options
from tspmg_neo4j.options.changes import CompareOptions, TrendOptions
from tspmg_neo4j.options.complete import CompleteOptions
from tspmg_neo4j.options.findings import DiscoverOptions, ThemeOptions
from tspmg_neo4j.options.mining import CountOptions, MineOptions
from tspmg_neo4j.result import Result

CLUSTER_SECONDS = 10

METHOD: Flag[str] = flags_of(MineOptions, "Question", "method")[0]
ESTIMATE = switch("estimate", "Question", "Give the size of the job and its method, and stop.")
SCHEDULER: Flag[str] = Flag("scheduler", "Question", "Search on the Dask cluster at this address.", metavar="ADDRESS")
_SPAN = "A span of time"
SINCE: Flag[str] = Flag("since", _SPAN, "Only sequences from this year, date or time on.", metavar="TIME")
UNTIL: Flag[str] = Flag("until", _SPAN, "Only sequences before this one.", metavar="TIME")
AT: Flag[str] = Flag(
    "at", _SPAN, "The position whose transaction gives a sequence its time. [default: 0]", metavar="POSITION"
)
GROUPED: Flag[Path] = Flag(
    "grouped",
    "Themes as items",
    "Ask about the themes in this file, which `tspmg themes --format json` wrote, in place of their items.",
    type=FILE,
    metavar="FILE.json",
)
GRAPH: list[Flag[Any]] = [SINCE, UNTIL, AT, GROUPED, *SOURCE]

WITH_BLANK: Argument[str] = Argument("pattern")
VARIED = switch(
    "varied", "Question", f"{CompareOptions.model_fields['varied'].description} [default: on with --report]"
)
VARIED.secondary_opts = ["--no-varied"]

_NAMING = {name for kind in KINDS for name in kind.needs}
_SIDED = [flag for flag in GRAPH if flag.name in _NAMING or flag in (PARAMETER, SINCE, UNTIL)]


def graph(given: Given) -> Any:
    """Return the graph that the flags name, within their span of time, and perhaps with themes as its items."""
    groups = _saved_themes(given[GROUPED]) if GROUPED in given else None
    named: Any = source(given)
    if SINCE in given or UNTIL in given:
        named = named.between(given.get(SINCE), given.get(UNTIL), given.get(AT) or 0)
    return named if groups is None else named.grouped(groups)


def _saved_themes(path: Path) -> Result:
    saved = patterns.read_result(path)
    if saved.question != "themes":
        raise TspmgError(Option("grouped"), f' takes a result of `tspmg themes`, and "{path}" is none.')
    return saved


def asked(given: Given, model: type[Options]) -> dict[str, Any]:
    """Return the options of a question, checked before a graph is read."""
    options = given.keywords(model)
    if "length" in model.model_fields:
        model.parse({"length": 1} | options)  # a path has its own
    else:
        model.parse(options)
    check_source(given)
    return options


def answer(given: Given, question: Callable[[Any], Result]) -> None:
    """Ask the graph that the flags name, and deliver the result. For a page, which needs it too, it is read once."""

    def work() -> Answered:
        named = graph(given)
        if isinstance(named, tspmg.Graph):
            return Answered(question(named), named)
        samples_in_place = named.samples_in_place and given.get(METHOD) == "sample"
        if REPORT not in given or samples_in_place:
            return Answered(question(named), view=named)
        projected = named.project()
        return Answered(question(projected), projected, named)

    deliver(given, work)


def _question(model: type[Options], *without: str) -> list[Flag[Any]]:
    return flags_of(model, "Question", required=False, without=without)


@command(_question(MineOptions), [ESTIMATE, SCHEDULER], OUTPUT, GRAPH)
def mine(given: Given) -> None:
    """Find the most frequent patterns."""
    options = asked(given, MineOptions)
    if ESTIMATE not in given:
        answer(given, partial(tspmg.mine, client=_cluster(given), **options))
    elif WRITE in given or REPORT in given or given[FORMAT] == "csv":
        raise TspmgError("--estimate finds no patterns, so it does not go with --write, --report or --format csv.")
    else:
        estimate = tspmg.estimate(graph(given), **options)
        show(given, estimate, repr(estimate))


@command(_question(DiscoverOptions), [SCHEDULER], OUTPUT, GRAPH)
def discover(given: Given) -> None:
    """Find varied patterns that beat chance."""
    options = asked(given, DiscoverOptions)
    answer(given, partial(tspmg.discover, client=_cluster(given), **options))


@command(_question(ThemeOptions), OUTPUT, GRAPH)
def themes(given: Given) -> None:
    """Group the items into the themes of the graph.

    Keep them with --format json, and any question takes that file as --grouped.
    """
    options = asked(given, ThemeOptions)
    answer(given, partial(tspmg.themes, **options))


@command([WITH_BLANK], _question(CompleteOptions), OUTPUT, GRAPH)
def complete(given: Given) -> None:
    """Find the items that fill the ? of a pattern.

    "(a) -> (?)" asks what follows a, and "(a) -> () -> (?)" what comes two hops on.
    """
    options = asked(given, CompleteOptions)
    answer(given, partial(tspmg.complete, pattern=given[WITH_BLANK], **options))


def _about_changes(given: Given, model: type[Options]) -> dict[str, Any]:
    """Return the arguments of `compare` or `trend`, but for the graphs. A report is for reading, so its rows vary."""
    options = asked(given, model)
    named = patterns.any_named(given)
    if REPORT in given and named is None:
        options.setdefault("varied", True)
    return options | {"patterns": named}


def _for_side(side: str, flag: Flag[Any]) -> Flag[Any]:
    sided = copy(flag)
    sided.name = f"{side}_{flag.name}"
    sided.opts = [spell(sided.name)]
    sided.section = f"The graph {side}"
    sided.help = f"In place of {flag.opts[0]}."
    return sided


@command(
    [patterns.PATTERNS, *patterns.KEPT, VARIED],
    _question(CompareOptions, "rank_by"),
    [SCHEDULER],
    [_for_side(side, flag) for side in ("before", "after") for flag in _SIDED],
    OUTPUT,
    GRAPH,
)
def compare(given: Given) -> None:
    """Find the largest rises and falls between two graphs.

    A flag that names a graph holds for both, unless a --before- or --after- flag takes its place.
    """
    before = _one_side(given, "before")
    after = _one_side(given, "after")
    options = _about_changes(before, CompareOptions)
    check_source(after)
    if before == after:
        raise TspmgError("The two graphs are the same. Tell them apart with --before- and --after- flags.")
    client = _cluster(given)
    answer(after, lambda later: tspmg.compare(graph(before), later, client=client, **options))


def _one_side(given: Given, side: str) -> Given:
    """Return the command line that names the graph of this side alone."""
    for flag in _SIDED:
        own = given.get(_for_side(side, flag))
        if own is None:
            continue
        if flag is PARAMETER:
            own = given.every(PARAMETER) + own
        given = given.replacing(flag, own)
    return given


@command([patterns.PATTERNS, *patterns.KEPT, VARIED], _question(TrendOptions, "rank_by"), [SCHEDULER], OUTPUT, GRAPH)
def trend(given: Given) -> None:
    """Find what rises and falls most steeply over time."""
    options = _about_changes(given, TrendOptions)
    answer(given, partial(tspmg.trend, client=_cluster(given), **options))


@command(_question(CountOptions), GRAPH)
def count(given: Given) -> None:
    """Count the patterns above a frequency."""
    options = asked(given, CountOptions)
    click.echo(tspmg.count_patterns(graph(given), **options))


complete.epilog = compare.epilog = trend.epilog = patterns.HELP


def _cluster(given: Given) -> Any:
    if SCHEDULER not in given:
        return None
    try:
        from distributed import Client
    except ImportError:
        raise TspmgError('--scheduler needs Dask: install this package with its extra "dask".') from None
    try:
        client = Client(given[SCHEDULER], timeout=CLUSTER_SECONDS)
    except (OSError, ValueError) as fault:
        raise TspmgError(f'Cannot reach a Dask scheduler at "{given[SCHEDULER]}": {fault}') from None
    return click.get_current_context().with_resource(client)
