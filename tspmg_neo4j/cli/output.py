"""Where an answer goes: to standard output, to a page, and into the database."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

import click

from tspmg_neo4j.cli.flags import Flag, Given
from tspmg_neo4j.cli.sources import database, names_files, source
from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.report.export import csv_text, to_csv, to_json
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
    "Also write a self-contained page, with a picture and a sortable table.",
    type=click.Path(dir_okay=False, readable=False, writable=True, path_type=Path),
    metavar="FILE.html",
)
TITLE: Flag[str] = Flag("title", "Output", "The heading of the page.")
VERTEX_PROPERTY: Flag[str] = Flag(
    "vertex_property", "Output", "On the page, show a view's vertices by this property.", metavar="NAME"
)
WRITE: Flag[str] = Flag("write", "Output", "Also store the result in Neo4j, as the run of this name.", metavar="NAME")

TABLE_OR_JSON = [_format("table", "json")]
ANY_FORMAT = [FORMAT]
SHOWN: list[Flag[Any]] = [FORMAT, REPORT, TITLE]
OUTPUT: list[Flag[Any]] = [*SHOWN, VERTEX_PROPERTY, WRITE]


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


def deliver(given: Given, work: Callable[[], Result]) -> None:
    """Make sure that the result has somewhere to go, then do the work and send it there."""
    _check_page(given)
    if WRITE in given:
        database(given).check_write(given[WRITE])
    result = work()
    # A reader that stops early, as `head` does, must not cost the run, nor a failed write the printed result.
    try:
        if REPORT in given:
            write_text(given[REPORT], _page(given, result))
            tell(f"Wrote {given[REPORT]}.")
        if WRITE in given:
            database(given).write(result, given[WRITE])
            tell(f"Stored the run {to_json(given[WRITE])}.")
    finally:
        _print(given, result)


def _check_page(given: Given) -> None:
    if REPORT not in given:
        stray = [flag for flag in (TITLE, VERTEX_PROPERTY) if flag in given]
        if stray:
            raise TspmgError(Option(stray[0].name), " is for the page, so it needs ", Option("report"), ".")
        return
    report = given[REPORT]
    if report.suffix.lower() not in (".html", ".htm"):  # so that a slip never overwrites the data
        raise TspmgError(f'A report is a web page, so its name must end in .html, and "{report}" does not.')
    check_writable(report)
    if VERTEX_PROPERTY in given and names_files(given):
        raise TspmgError(Option("vertex_property"), " is read from the database, so it needs a view.")


def _page(given: Given, result: Result) -> str:
    view = source(given) if VERTEX_PROPERTY in given else None
    return result.to_html(given.get(TITLE), view=view, vertex_property=given.get(VERTEX_PROPERTY))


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
