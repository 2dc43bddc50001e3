"""The patterns that a command line names: typed, or kept from an earlier result."""

import json
from pathlib import Path
from typing import Any

from tspmg_neo4j.cli.flags import Argument, Flag, Given
from tspmg_neo4j.cli.sources import FILE, database
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.notation import parse_pattern

HELP = """A pattern is written as in a table, "(a, b) -> (c)", or as JSON, [["a", "b"], ["c"]]. An item that holds a
comma or an arrow needs JSON."""

TypedPattern = list[Any]
PATTERN: Argument[tuple[TypedPattern, ...]] = Argument("pattern", type=parse_pattern, nargs=-1)
FROM_FILE: Flag[Path] = Flag(
    "from_file", "Question", "The patterns of a result that was saved with --format json.", type=FILE
)
FROM_RUN: Flag[str] = Flag("from_run", "Question", "The patterns of this stored run.", metavar="NAME")
KEPT: list[Flag[Any]] = [FROM_FILE, FROM_RUN]


def several(given: Given) -> Result | list[TypedPattern]:
    """Return all that are named. A result that is given alone stays one, so that its weighting and rules are used."""
    patterns = list(given.every(PATTERN))
    results = []
    if FROM_FILE in given:
        results.append(read_result(given[FROM_FILE]))
    if FROM_RUN in given:
        results.append(database(given).read(given[FROM_RUN]))
    if not patterns and not results:
        raise TspmgError('Name a pattern such as "(a, b) -> (c)", or give --from-file or --from-run.')
    if not patterns and len(results) == 1:
        return results[0]
    return patterns + [list(row["pattern"]) for result in results for row in result.rows]


def one(given: Given) -> Result | TypedPattern:
    named = several(given)
    if isinstance(named, Result):
        return named
    if len(named) != 1:
        raise TspmgError("Name one pattern, or one result and its --rank.")
    return named[0]


def read_result(path: Path) -> Result:
    """Return the patterns and the options in a file that `--format json` wrote."""
    try:
        saved = json.loads(path.read_bytes())
        rows: Any = tuple({"pattern": tuple(map(tuple, row["pattern"]))} for row in saved["patterns"])
        return Result(rows, **{name: saved[name] for name in ("length", "total", "method", "exact", "options")})
    except (ValueError, KeyError, TypeError):
        raise TspmgError(f'"{path}" is not a result as --format json prints it.') from None
