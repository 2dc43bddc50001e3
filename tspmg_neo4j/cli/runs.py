"""The commands that look after what is stored in the database."""

import sys

import click

from tspmg_neo4j.cli.flags import Argument, Given, command, switch
from tspmg_neo4j.cli.output import ANY_FORMAT, SHOWN, Answered, deliver, show_frame, tell
from tspmg_neo4j.cli.sources import CONNECTION, database
from tspmg_neo4j.report.export import to_json
from tspmg_neo4j.report.wording import counted, figures, named

NAME: Argument[str] = Argument("name")
YES = switch("yes", "Options", "Remove the runs, their links and the jobs without asking.")
FEATURES = switch("features", "Options", "Also remove the features that were written on your nodes.")


@command(ANY_FORMAT, CONNECTION)
def runs(given: Given) -> None:
    """List the stored runs."""
    frame = database(given).runs()
    if frame.empty:
        tell("No run is stored. `tspmg mine --write NAME` stores one.")
    show_frame(given, frame.assign(written=frame["written"].dt.strftime("%Y-%m-%dT%H:%M:%SZ")))


@command([NAME], SHOWN, CONNECTION)
def show(given: Given) -> None:
    """Print a stored run."""
    deliver(given, lambda: Answered(database(given).read(given[NAME])))


@command([NAME], CONNECTION)
def delete(given: Given) -> None:
    """Remove a stored run."""
    database(given).delete(given[NAME])
    click.echo(f"Deleted the run {to_json(given[NAME])}.")


@command([YES, FEATURES], CONNECTION)
def clean(given: Given) -> None:
    """Remove degree tables and, once confirmed, runs with their links, and jobs.

    The graph's own nodes, relationships and properties stay, and so does what `tspmg load` put in.
    """
    db = database(given)
    confirmed = YES in given
    if not confirmed and sys.stdin.isatty():
        confirmed = click.confirm(f"Also remove {counted(len(db.runs()), 'run')}, all links and all jobs?", err=True)
    removed = db.clean(runs=confirmed, features=FEATURES in given)
    click.echo(f"Removed: {figures(named(removed))}.")
    if not confirmed:
        tell("Runs, their links and jobs stay. --yes removes them too.")
