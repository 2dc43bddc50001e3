"""A result for other programs: JSON, and CSV that is safe to open in a spreadsheet."""

import csv
import io
import json
import re
from collections.abc import Iterable
from typing import Any

from tspmg_neo4j.answers import Answer
from tspmg_neo4j.report.wording import visible

# Where a spreadsheet would start a formula. In many countries it splits at semicolons, even between our quotes.
_FORMULA = re.compile(r"""(^|;)(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])""")


def to_json(value: Any) -> str:
    """Write JSON values, or anything that has `to_dict`, as one line that is safe to print."""
    return visible(json.dumps(value, ensure_ascii=False, default=lambda thing: thing.to_dict()))


def to_csv(result: Answer) -> str:
    """Write the columns of `to_pandas`, with `pattern` as JSON, and `exact`, so that an estimate says it is one."""
    rows = ([*row.values(), result.exact] for row in result.rows)
    return csv_text([*result.columns, "exact"], rows)


def csv_text(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return to_json(value).replace(";", r"\u003b")  # the same JSON
    if isinstance(value, str):
        return visible(_FORMULA.sub(r"\1'", value))
    return value
