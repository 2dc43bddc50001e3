"""Reads the patterns that a user has kept from an earlier result."""

import json
from pathlib import Path
from typing import Any

from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.result import Result

HELP = """A pattern is written as in a table, "(a, b) -> (c)", or as JSON, [["a", "b"], ["c"]]. An item that holds a
comma or an arrow needs JSON."""


def read_result(path: Path) -> Result:
    """Return the patterns and the options in a file that `--format json` wrote."""
    try:
        saved = json.loads(path.read_bytes())
        rows: Any = tuple({"pattern": tuple(map(tuple, row["pattern"]))} for row in saved["patterns"])
        return Result(rows, **{name: saved[name] for name in ("length", "total", "method", "exact", "options")})
    except (ValueError, KeyError, TypeError):
        raise TspmgError(f'"{path}" is not a result as --format json prints it.') from None
