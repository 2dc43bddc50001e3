"""A result for other programs: JSON, and CSV that is safe to open in a spreadsheet."""

import csv
import io
import json
from collections.abc import Iterable
from typing import Any

from tspmg_neo4j.answers import Answer
from tspmg_neo4j.report.wording import visible


def to_json(value: Any) -> str:
    """Write JSON values, or anything that has `to_dict`, as one line that is safe to print."""
    return visible(json.dumps(value, ensure_ascii=False, default=lambda thing: thing.to_dict()))


def to_csv(result: Answer) -> str:
    """Write the columns of `to_pandas`, with `pattern` as JSON, and `exact`, so that an estimate says it is one."""
    return csv_text([*result.columns, "exact"], ([*row.values(), result.exact] for row in result.rows))


def csv_text(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return to_json(value)
    if isinstance(value, str):
        # A spreadsheet would run such a cell as a formula.
        return ("'" if value.lstrip().startswith(("=", "+", "-", "@")) else "") + visible(value)
    return value
