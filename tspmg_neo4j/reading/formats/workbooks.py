"""The sheet of a workbook that has the wanted columns, read as its CSV would be."""

import io
import zipfile
from typing import Any

import pandas as pd

from tspmg_neo4j.errors import TspmgError, listed
from tspmg_neo4j.graph.columns import plain
from tspmg_neo4j.reading.formats.delimited import delimited_table
from tspmg_neo4j.reading.formats.header import find_dialect
from tspmg_neo4j.reading.formats.table import ColumnRequest, Table, needs_formats, unsupported
from tspmg_neo4j.reading.options import FileOptions

_EXCEL_DIGITS = 15


def workbook_table(label: str, file: io.BytesIO, request: ColumnRequest, options: FileOptions) -> Table:
    tables, faults = {}, []
    for name, sheet in _sheets(label, file).items():
        own, text = (
            f'the sheet "{name}" of {label}',
            plain(sheet.map(_cell).to_csv(None, header=False, index=False, lineterminator="\n")),
        )
        try:
            dialect = find_dialect(own, text, request, options)._replace(quotes=True)
            tables[name] = bool(dialect.is_weight), delimited_table(own, text, iter(()), dialect)
        except TspmgError as fault:
            faults += [fault] * (not sheet.empty)
    names = [name for name, (is_bare, _) in tables.items() if not is_bare] or [*tables]
    if len(names) > 1:
        raise TspmgError(f"The sheets {listed(names)} of {label} all have the wanted columns. Save each as a file.")
    if not names:
        raise faults[0] if faults else TspmgError(f"{label} is empty.")
    return tables[names[0]][1]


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
