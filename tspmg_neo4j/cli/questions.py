"""The commands that ask a question of a graph."""

from copy import copy
from typing import Any

import click

import tspmg_neo4j as tspmg
from tspmg_neo4j.cli import patterns
from tspmg_neo4j.cli.flags import Flag, Given, command, flags_of, pick, spell
from tspmg_neo4j.cli.output import OUTPUT, TABLE_OR_JSON, deliver, show
from tspmg_neo4j.cli.sources import FILE, KINDS, SOURCE, check_source, database, source
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.options import (
    CompareOptions,
    CountOptions,
    DiscoverOptions,
    ExplainOptions,
    MineOptions,
    Options,
    SupportOptions,
)

CLUSTER_SECONDS = 10
SIDES = ("before", "after")
SIDED = [name for kind in KINDS for name in kind] + ["parameter"]

SCHEDULER = [Flag("scheduler", "Question", "Search on the Dask cluster at this address.", metavar="ADDRESS")]


def _asked(given: Given, model: type[Options]) -> Given:
    """Return the options of a question, checked before a graph is read."""
    options = pick(given, model)
    model.parse(options)
    check_source(given)
    return options


@command(
    flags_of(MineOptions, "Question"),
    [Flag("estimate", "Question", "Give the size of the job and its method, and stop.", is_flag=True, default=None)],
    SCHEDULER,
    OUTPUT,
    SOURCE,
)
def mine(given: Given) -> None:
    """Find the most frequent patterns."""
    options = _asked(given, MineOptions)
    if "estimate" not in given:
        deliver(given, lambda: tspmg.mine(client=_cluster(given), graph=source(given), **options))
    elif given.keys() & {"write", "report"} or given["format"] == "csv":
        raise TspmgError("--estimate finds no patterns, so it does not go with --write, --report or --format csv.")
    else:
        estimate = tspmg.estimate(source(given), **options)
        show(given, estimate, repr(estimate))


@command(flags_of(DiscoverOptions, "Question"), SCHEDULER, OUTPUT, SOURCE)
def discover(given: Given) -> None:
    """Find varied patterns that are commoner than chance."""
    options = _asked(given, DiscoverOptions)
    deliver(given, lambda: tspmg.discover(client=_cluster(given), graph=source(given), **options))


def _for_side(side: str, flag: Flag) -> Flag:
    sided = copy(flag)
    sided.name = f"{side}_{flag.name}"
    sided.opts = [spell(sided.name)]
    sided.section, sided.help = f"The graph {side}", f"In place of {flag.opts[0]}."
    return sided


@command(
    [flag for flag in flags_of(CompareOptions, "Question") if flag.name != "rank_by"],
    SCHEDULER,
    [_for_side(side, flag) for side in SIDES for flag in SOURCE if flag.name in SIDED],
    OUTPUT,
    SOURCE,
)
def compare(given: Given) -> None:
    """Find the largest rises and falls between two graphs.

    A flag that names a graph holds for both, unless a --before- or --after- flag takes its place.
    """
    before, after = (_one_side(given, side) for side in SIDES)
    options = _asked(before, CompareOptions)
    check_source(after)
    if before == after:
        raise TspmgError("The two graphs are the same. Tell them apart with --before- and --after- flags.")
    deliver(given, lambda: tspmg.compare(client=_cluster(given), before=source(before), after=source(after), **options))


def _one_side(given: Given, side: str) -> Given:
    own = {name: given[f"{side}_{name}"] for name in SIDED if f"{side}_{name}" in given}
    if "parameter" in own:
        own["parameter"] = given.get("parameter", ()) + own["parameter"]
    return given | own


@command(
    [click.Argument(["pattern"], type=patterns.parse_pattern)],
    flags_of(ExplainOptions, "Question"),
    TABLE_OR_JSON,
    SOURCE,
)
def explain(given: Given) -> None:
    """Show the vertices and paths behind a pattern."""
    options = _asked(given, ExplainOptions)
    explanation = tspmg.explain(source(given), given["pattern"], **options)
    show(given, explanation, repr(explanation))


@command(
    [
        click.Argument(["pattern"], type=patterns.parse_pattern, nargs=-1),
        Flag("from_file", "Question", "Also the patterns of a result saved with --format json.", type=FILE),
        Flag("from_run", "Question", "Also the patterns of this stored run.", metavar="NAME"),
    ],
    flags_of(SupportOptions, "Question"),
    OUTPUT,
    SOURCE,
)
def support(given: Given) -> None:
    """Give the figures of patterns that you name."""
    if not given.keys() & {"pattern", "from_file", "from_run"}:
        raise TspmgError('Name a pattern such as "(a, b) -> (c)", or give --from-file or --from-run.')
    named = list(given.get("pattern", ()))
    if "from_file" in given:
        named += patterns.read_patterns(given["from_file"])
    if "from_run" in given:
        named += [row["pattern"] for row in database(given).read(given["from_run"]).rows]
    deliver(given, lambda: tspmg.support(source(given), named, **pick(given, SupportOptions)))


explain.epilog = support.epilog = patterns.HELP


@command(flags_of(CountOptions, "Question"), SOURCE)
def count(given: Given) -> None:
    """Count the patterns above a frequency."""
    options = _asked(given, CountOptions)
    click.echo(tspmg.count_patterns(source(given), **options))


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
