"""Where an answer goes: to standard output, to a page, and into the database."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from tspmg_neo4j.cli.flags import Flag, Given, flags_of
from tspmg_neo4j.cli.sources import database, names_a_graph, names_files, source
from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.explorer.options import ExploreOptions
from tspmg_neo4j.report.export import csv_text, to_csv, to_json
from tspmg_neo4j.report.nodes import NodeDisplay
from tspmg_neo4j.report.table import notes, records, table
from tspmg_neo4j.result import Result
from tspmg_neo4j.runtime.files import write_text

if TYPE_CHECKING:
    import pandas as pd


def _format(*formats: str) -> Flag[str]:
    choice = click.Choice(formats, case_sensitive=False)
    return Flag("format", "Output", "What is printed.", type=choice, default="table", show_default=True)


FORMAT = _format("table", "json", "csv")
REPORT: Flag[Path] = Flag(
    "report",
    "Output",
    "Also write a self-contained page, with the map of themes, a picture and a sortable table.",
    type=click.Path(dir_okay=False, readable=False, writable=True, path_type=Path),
    metavar="FILE.html",
)
_PAGE = "The page of --report"
VERTEX_PROPERTY: Flag[str] = flags_of(ExploreOptions, _PAGE, "vertex_property")[0]
SHOW_KEYS: Flag[bool] = flags_of(ExploreOptions, _PAGE, "show_keys")[0]
LINK: Flag[str] = flags_of(ExploreOptions, _PAGE, "link")[0]
_WORDING = flags_of(ExploreOptions, _PAGE, "title", "noun", "verb", "preposition")
_OF_VERTICES: list[Flag[Any]] = [VERTEX_PROPERTY, SHOW_KEYS, LINK]
WRITE: Flag[str] = Flag("write", "Output", "Also store the result in Neo4j, as the run of this name.", metavar="NAME")

TABLE_OR_JSON = [_format("table", "json")]
ANY_FORMAT = [FORMAT]
SHOWN: list[Flag[Any]] = [FORMAT, REPORT, *_WORDING, SHOW_KEYS, LINK]
OUTPUT: list[Flag[Any]] = [*SHOWN, VERTEX_PROPERTY, WRITE]


class Answered(NamedTuple):
    """A result, and what its page may draw on."""

    result: Result
    graph: Any = None  # the graph that was asked, if it is in memory
    view: Any = None  # where the properties of its vertices are


def tell(message: str) -> None:
    click.echo(message, err=True)


def show(given: Given, value: Any, text: str) -> None:
    """Print an answer that is not a result: `value` as JSON, or else `text`."""
    click.echo(to_json(value) if given[FORMAT] == "json" else text)


def show_frame(given: Given, frame: pd.DataFrame) -> None:
    rows: Any = frame.convert_dtypes().to_dict("records")  # whole numbers as integers, and gaps as None
    if given[FORMAT] == "csv":
        click.echo(csv_text(frame.columns, (row.values() for row in rows)), nl=False)
    elif given[FORMAT] == "json":
        click.echo(to_json(rows))
    else:
        click.echo(records(rows))


def deliver(given: Given, work: Callable[[], Answered]) -> None:
    """Make sure that the result has somewhere to go, then do the work and send it there."""
    _check_page(given)
    if WRITE in given:
        database(given).check_write(given[WRITE])
    answered = work()
    # A reader that stops early, as `head` does, must not cost the run, nor a failed write the printed result.
    try:
        if REPORT in given:
            write_text(given[REPORT], _page(given, answered))
            tell(f"Wrote {given[REPORT]}.")
        if WRITE in given:
            database(given).write(answered.result, given[WRITE])
            tell(f"Stored the run {to_json(given[WRITE])}.")
    finally:
        _print(given, answered.result)


def _check_page(given: Given) -> None:
    if REPORT not in given:
        stray = [flag for flag in (*_WORDING, *_OF_VERTICES) if flag in given]
        if stray:
            raise TspmgError(Option(stray[0].name), " is for the page, so it needs ", Option("report"), ".")
        return
    report = given[REPORT]
    if report.suffix.lower() not in (".html", ".htm"):  # so that a slip never overwrites the data
        raise TspmgError(f'A report is a web page, so its name must end in .html, and "{report}" does not.')
    check_writable(report)
    if VERTEX_PROPERTY in given or LINK in given:
        view = source(given) if names_a_graph(given) and not names_files(given) else None
        NodeDisplay(view, given.get(VERTEX_PROPERTY), given.get(LINK))  # which refuses what it could not show


def _page(given: Given, answered: Answered) -> str:
    options = {flag.name: given[flag] for flag in (*_WORDING, *_OF_VERTICES) if flag in given}
    return answered.result.to_html(graph=answered.graph, view=answered.view, **options)


def _print(given: Given, result: Result) -> None:
    if given[FORMAT] == "csv":
        click.echo(to_csv(result), nl=False)
        tell(notes(result))
    elif given[FORMAT] == "json":
        click.echo(to_json(result))
    else:
        click.echo(table(result))


def check_writable(path: Path) -> None:
    try:
        TemporaryFile(dir=path.resolve().parent).close()
    except OSError as fault:
        raise TspmgError(f'Cannot write "{path}": {fault.strerror}.') from None
