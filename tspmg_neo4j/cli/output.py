"""Where an answer goes: to standard output, to a page, and into the database."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

import click

from tspmg_neo4j.cli.flags import Flag, Given
from tspmg_neo4j.cli.sources import database, source
from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.report.export import csv_text, to_csv, to_json
from tspmg_neo4j.report.table import notes, records, table
from tspmg_neo4j.result import Result
from tspmg_neo4j.runtime.files import write_text

if TYPE_CHECKING:
    import pandas as pd


def _format(*formats: str) -> Flag:
    choice = click.Choice(formats, case_sensitive=False)
    return Flag("format", "Output", "What is printed.", type=choice, default="table", show_default=True)


TABLE_OR_JSON = [_format("table", "json")]
ANY_FORMAT = [_format("table", "json", "csv")]
SHOWN = [
    *ANY_FORMAT,
    Flag(
        "report",
        "Output",
        "Also write a self-contained page, with a picture and a sortable table.",
        type=click.Path(dir_okay=False, readable=False, writable=True, path_type=Path),
        metavar="FILE.html",
    ),
    Flag("title", "Output", "The heading of the page."),
]
OUTPUT = [
    *SHOWN,
    Flag("vertex_property", "Output", "On the page, show a view's vertices by this property.", metavar="NAME"),
    Flag("write", "Output", "Also store the result in Neo4j, as the run of this name.", metavar="NAME"),
]


def tell(message: str) -> None:
    click.echo(message, err=True)


def show(given: Given, value: Any, text: str) -> None:
    """Print an answer that is not a result: `value` as JSON, or else `text`."""
    click.echo(to_json(value) if given["format"] == "json" else text)


def show_frame(given: Given, frame: pd.DataFrame) -> None:
    rows: Any = frame.convert_dtypes().to_dict("records")  # whole numbers as integers, and gaps as None
    if given["format"] == "csv":
        click.echo(csv_text(frame.columns, (row.values() for row in rows)), nl=False)
    else:
        click.echo(to_json(rows) if given["format"] == "json" else records(rows))


def deliver(given: Given, work: Callable[[], Result]) -> None:
    """Make sure that the result has somewhere to go, then do the work and send it there."""
    report, name = given.get("report"), given.get("write")
    if report:
        if report.suffix.lower() not in (".html", ".htm"):  # so that a slip never overwrites the data
            raise TspmgError(f'A report is a web page, so its name must end in .html, and "{report}" does not.')
        check_writable(report)
    else:
        for flag in sorted(given.keys() & {"title", "vertex_property"}):
            raise TspmgError(Option(flag), " is for the page, so it needs ", Option("report"), ".")
    shown_by = given.get("vertex_property")
    if shown_by and given.keys() & {"graph", "edges", "transactions"}:
        raise TspmgError(Option("vertex_property"), " is read from the database, so it needs a view.")
    if name is not None:
        database(given).check_write(name)
    result = work()
    # A reader that stops early, as `head` does, must not cost the run, nor a failed write the printed result.
    try:
        if report:
            view = source(given) if shown_by else None
            write_text(report, result.to_html(given.get("title"), view=view, vertex_property=shown_by))
            tell(f"Wrote {report}.")
        if name is not None:
            database(given).write(result, name)
            tell(f"Stored the run {to_json(name)}.")
    finally:
        if given["format"] == "csv":
            click.echo(to_csv(result), nl=False)
            tell(notes(result))
        else:
            click.echo(to_json(result) if given["format"] == "json" else table(result))


def check_writable(path: Path) -> None:
    try:
        TemporaryFile(dir=path.resolve().parent).close()
    except OSError as fault:
        raise TspmgError(f'Cannot write "{path}": {fault.strerror}.') from None
