"""Reads the patterns that a user types, or has kept from an earlier result."""

import json
import re
from pathlib import Path
from typing import Any

from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.result import Result

HELP = """A pattern is written as in a table, "(a, b) -> (c)", or as JSON, [["a", "b"], ["c"]]. An item that holds a
comma or an arrow needs JSON."""


def parse_pattern(text: str) -> Any:
    """Return the itemsets of a pattern. The question that takes them checks them."""
    if re.match(r'\s*\[\s*["\[]', text):
        try:
            return json.loads(text)
        except ValueError as fault:
            raise TspmgError(f"The pattern {text} is not valid JSON: {fault}.") from None
    itemsets = (re.sub(r"^\((.*)\)$", r"\1", part.strip()) for part in re.split("→|->", text))
    return [[item.strip() for item in itemset.split(",") if item.strip()] for itemset in itemsets]


def read_result(path: Path) -> Result:
    """Return the patterns and the options in a file that `--format json` wrote."""
    try:
        saved = json.loads(path.read_bytes())
        rows: Any = tuple({"pattern": tuple(map(tuple, row["pattern"]))} for row in saved["patterns"])
        return Result(rows, **{name: saved[name] for name in ("length", "total", "method", "exact", "options")})
    except (ValueError, KeyError, TypeError):
        raise TspmgError(f'"{path}" is not a result as --format json prints it.') from None
