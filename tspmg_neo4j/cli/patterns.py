"""The patterns that a command line names: typed, or kept from an earlier result."""

import json
from pathlib import Path
from typing import Any

from tspmg_neo4j.answers import QuestionName, Record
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
PATTERNS: Flag[tuple[TypedPattern, ...]] = Flag(
    "patterns",
    "Question",
    "Look only at this pattern, in place of a search. [repeatable]",
    type=parse_pattern,
    metavar="PATTERN",
    multiple=True,
)
KEPT: list[Flag[Any]] = [FROM_FILE, FROM_RUN]


def any_named(given: Given) -> Result | list[TypedPattern] | None:
    """Return the patterns for a question that searches if none is named."""
    return several(given) if any(flag in given for flag in (PATTERNS, *KEPT)) else None


def several(given: Given) -> Result | list[TypedPattern]:
    """Return all that are named. A result that is given alone stays one, so that its weighting and rules are used."""
    patterns = [*given.every(PATTERN), *given.every(PATTERNS)]
    results = []
    if FROM_FILE in given:
        results.append(read_result(given[FROM_FILE]))
    if FROM_RUN in given:
        results.append(database(given).read(given[FROM_RUN]))
    if not patterns and not results:
        raise TspmgError('Name a pattern such as "(a, b) -> (c)", or give --from-file or --from-run.')
    if not patterns and len(results) == 1:
        return results[0]
    from tspmg_neo4j.rows.patterns import several_patterns  # which loads the kernels

    for result in results:
        kept, _ = several_patterns(result)
        patterns += map(list, kept)
    return patterns


def one(given: Given) -> Result | TypedPattern:
    named = several(given)
    if isinstance(named, Result):
        return named
    if len(named) != 1:
        raise TspmgError("Name one pattern, or one result and its --rank.")
    return named[0]


def read_result(path: Path) -> Result:
    """Return what a later question needs of a result that `--format json` wrote: its patterns or themes, and rules."""
    try:
        saved = json.loads(path.read_bytes())
        about = {name: saved[name] for name in ("length", "total", "method", "exact", "options")}
        question = saved.get("question") or _question_of(saved)
        rows: Any = tuple(_theme(row) if question == "themes" else _pattern(row) for row in saved["patterns"])
        return Result(rows, question=question, positions=tuple(saved.get("positions", ())), **about)
    except (ValueError, KeyError, TypeError):
        raise TspmgError(f'"{path}" is not a result as --format json prints it.') from None


def _question_of(saved: Record) -> QuestionName:
    """Files of earlier releases do not name their question. Only a trend's rows have a rule of their own."""
    return "trend" if saved.get("periods") else "mine"


def _theme(row: Record) -> Record:
    return {"text": row["text"], "items": tuple(row["items"])}


def _pattern(row: Record) -> Record:
    return {"pattern": tuple(map(tuple, row["pattern"]))}
