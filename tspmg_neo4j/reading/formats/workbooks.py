"""The sheet of a workbook that has the wanted columns, read as its CSV would be."""

import io
import zipfile
from typing import Any

import pandas as pd

from tspmg_neo4j.errors import TspmgError, listed
from tspmg_neo4j.graph.columns import plain
from tspmg_neo4j.reading.formats.delimited import delimited_table
from tspmg_neo4j.reading.formats.header import find_dialect
from tspmg_neo4j.reading.formats.table import ColumnRequest, EmptyFileError, Table, needs_formats, unsupported
from tspmg_neo4j.reading.options import FileOptions

_EXCEL_DIGITS = 15


def workbook_table(label: str, file: io.BytesIO, request: ColumnRequest, options: FileOptions) -> Table:
    with_header: dict[str, Table] = {}
    edge_lists: dict[str, Table] = {}
    faults = []
    for name, sheet in _sheets(label, file).items():
        if sheet.empty:
            continue
        sheet_label = f'the sheet "{name}" of {label}'
        text = plain(sheet.map(_cell).to_csv(None, header=False, index=False, lineterminator="\n"))
        try:
            dialect = find_dialect(sheet_label, text, request, options)._replace(quotes=True)
        except TspmgError as fault:
            faults.append(fault)
            continue
        found = edge_lists if dialect.edge_list else with_header
        found[name] = delimited_table(sheet_label, text, iter(()), dialect)
    tables = with_header or edge_lists
    if len(tables) > 1:
        raise TspmgError(f"The sheets {listed(tables)} of {label} all have the wanted columns. Save each as a file.")
    if tables:
        return next(iter(tables.values()))
    if faults:
        raise faults[0]
    raise EmptyFileError(f"{label} is empty.")


def _sheets(label: str, file: io.BytesIO) -> dict[Any, pd.DataFrame]:
    try:
        from python_calamine import CalamineError
    except ImportError as error:
        raise needs_formats(label) from error
    try:
        return pd.read_excel(file, None, header=None, dtype=object, na_filter=False, engine="calamine")
    except CalamineError as error:
        kind = "a zip archive or a document" if zipfile.is_zipfile(file) else "a damaged or protected workbook"
        raise unsupported(label, kind) from error


def _cell(value: Any) -> Any:
    """Write a number whose last digits Excel has dropped as Excel shows it, so that it is refused as a name."""
    return f"{value:.14E}" if isinstance(value, int) and abs(value) >= 10**_EXCEL_DIGITS else str(value)
