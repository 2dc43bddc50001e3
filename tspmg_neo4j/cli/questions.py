"""The commands that ask a question of a graph."""

from copy import copy
from typing import Any

import click

import tspmg_neo4j as tspmg
from tspmg_neo4j.cli.flags import Flag, Given, command, flags_of, pick, spell
from tspmg_neo4j.cli.output import OUTPUT, deliver, show
from tspmg_neo4j.cli.sources import KINDS, SOURCE, check_source, source
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.options.base import Options
from tspmg_neo4j.options.changes import CompareOptions, TrendOptions
from tspmg_neo4j.options.findings import DiscoverOptions
from tspmg_neo4j.options.mining import CountOptions, MineOptions

CLUSTER_SECONDS = 10
SIDES = ("before", "after")
SIDED = [name for kind in KINDS for name in kind] + ["parameter", "since", "until"]

SCHEDULER = [Flag("scheduler", "Question", "Search on the Dask cluster at this address.", metavar="ADDRESS")]
GRAPH = [
    Flag("since", "A span of time", "Only sequences from this year, date or time on.", metavar="TIME"),
    Flag("until", "A span of time", "Only sequences before this one.", metavar="TIME"),
    Flag(
        "at",
        "A span of time",
        "The position whose transaction gives a sequence its time. [default: 0]",
        metavar="POSITION",
    ),
    *SOURCE,
]


def graph(given: Given) -> Any:
    """Return the graph that the flags name, within their span of time."""
    whole: Any = source(given)
    span = given.get("since"), given.get("until")
    return whole.between(*span, given.get("at", 0)) if any(span) else whole


def asked(given: Given, model: type[Options]) -> Given:
    """Return the options of a question, checked before a graph is read."""
    options = pick(given, model)
    model.parse({"length": 1} | options if "length" in model.model_fields else options)  # a path has its own
    check_source(given)
    return options


@command(
    flags_of(MineOptions, "Question", required=False),
    [Flag("estimate", "Question", "Give the size of the job and its method, and stop.", is_flag=True, default=None)],
    SCHEDULER,
    OUTPUT,
    GRAPH,
)
def mine(given: Given) -> None:
    """Find the most frequent patterns."""
    options = asked(given, MineOptions)
    if "estimate" not in given:
        deliver(given, lambda: tspmg.mine(client=_cluster(given), graph=graph(given), **options))
    elif given.keys() & {"write", "report"} or given["format"] == "csv":
        raise TspmgError("--estimate finds no patterns, so it does not go with --write, --report or --format csv.")
    else:
        estimate = tspmg.estimate(graph(given), **options)
        show(given, estimate, repr(estimate))


@command(flags_of(DiscoverOptions, "Question", required=False), SCHEDULER, OUTPUT, GRAPH)
def discover(given: Given) -> None:
    """Find varied patterns that beat chance."""
    options = asked(given, DiscoverOptions)
    deliver(given, lambda: tspmg.discover(client=_cluster(given), graph=graph(given), **options))


def _for_side(side: str, flag: Flag) -> Flag:
    sided = copy(flag)
    sided.name = f"{side}_{flag.name}"
    sided.opts = [spell(sided.name)]
    sided.section, sided.help = f"The graph {side}", f"In place of {flag.opts[0]}."
    return sided


@command(
    [flag for flag in flags_of(CompareOptions, "Question", required=False) if flag.name != "rank_by"],
    SCHEDULER,
    [_for_side(side, flag) for side in SIDES for flag in GRAPH if flag.name in SIDED],
    OUTPUT,
    GRAPH,
)
def compare(given: Given) -> None:
    """Find the largest rises and falls between two graphs.

    A flag that names a graph holds for both, unless a --before- or --after- flag takes its place.
    """
    before, after = (_one_side(given, side) for side in SIDES)
    options = asked(before, CompareOptions)
    check_source(after)
    if before == after:
        raise TspmgError("The two graphs are the same. Tell them apart with --before- and --after- flags.")
    deliver(given, lambda: tspmg.compare(client=_cluster(given), before=graph(before), after=graph(after), **options))


def _one_side(given: Given, side: str) -> Given:
    own = {name: given[f"{side}_{name}"] for name in SIDED if f"{side}_{name}" in given}
    if "parameter" in own:
        own["parameter"] = given.get("parameter", ()) + own["parameter"]
    return given | own


@command(
    [flag for flag in flags_of(TrendOptions, "Question", required=False) if flag.name != "rank_by"],
    SCHEDULER,
    OUTPUT,
    GRAPH,
)
def trend(given: Given) -> None:
    """Find what rises and falls most steeply over time."""
    options = asked(given, TrendOptions)
    deliver(given, lambda: tspmg.trend(client=_cluster(given), graph=graph(given), **options))


@command(flags_of(CountOptions, "Question", required=False), GRAPH)
def count(given: Given) -> None:
    """Count the patterns above a frequency."""
    options = asked(given, CountOptions)
    click.echo(tspmg.count_patterns(graph(given), **options))


def _cluster(given: Given) -> Any:
    if "scheduler" not in given:
        return None
    try:
        from distributed import Client
    except ImportError:
        raise TspmgError('--scheduler needs Dask: install this package with its extra "dask".') from None
    try:
        client = Client(given["scheduler"], timeout=CLUSTER_SECONDS)
    except (OSError, ValueError) as fault:
        raise TspmgError(f'Cannot reach a Dask scheduler at "{given["scheduler"]}": {fault}') from None
    return click.get_current_context().with_resource(client)
