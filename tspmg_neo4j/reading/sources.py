"""The arguments of `from_frames` and `from_files` become a source for each hop and each position."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from tspmg_neo4j import limits
from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.reading.formats.files import file_table
from tspmg_neo4j.reading.formats.frames import frame_table
from tspmg_neo4j.reading.formats.paths import existing_paths
from tspmg_neo4j.reading.formats.table import ColumnRequest, EmptyFileError, Table, TableSource
from tspmg_neo4j.reading.options import FileOptions

Positions = Mapping[str, str]  # the name of each → the kind of its vertices
_MakeSource = Callable[[Sequence[Any], str, bool], TableSource]  # from its parts, its role, and whether it holds edges
_LARGEST_EMPTY_PAGE = 16_000  # bytes


def frame_sources(
    edges: Any, transactions: Any, positions: Positions | None
) -> tuple[list[TableSource], list[TableSource]]:
    def source(given: Sequence[Any], role: str, _: bool) -> TableSource:
        frames = {id(frame): frame for frame in given}
        labels = [f"table {at + 1} of {role}" if len(frames) > 1 else role for at in range(len(frames))]
        tables = map(frame_table, frames.values(), labels)
        return TableSource(role, [partial(_held_open, table) for table in tables], tuple(frames))

    return _sources(edges, transactions, positions, source)


def file_sources(
    edges: Any, transactions: Any, positions: Positions | None, options: FileOptions
) -> tuple[list[TableSource], list[TableSource]]:
    def source(given: Sequence[Any], _: str, are_edges: bool) -> TableSource:
        paths = {path.resolve(): path for path in existing_paths(given)}
        files = list(paths.values())
        label = f'"{files[0]}"'
        if len(files) > 1:
            label += f" and {len(files) - 1} more"
            naming = "source_column" if are_edges else "vertex_column"
            files = [path for path in files if not _is_empty(path, naming, options)] or files
        return TableSource(label, [partial(file_table, path, options) for path in files], tuple(paths))

    return _sources(edges, transactions, positions, source)


def described(sources: Sequence[TableSource]) -> str:
    """Name the files without their folders, which the reader of a report has no business with."""
    names = list(dict.fromkeys(path.name for source in sources for path in source.identity))
    if len(names) == 1:
        return f"the file {names[0]}"
    if len(names) > 4:
        names[3:] = [f"{len(names) - 3} more"]
    return f"the files {', '.join(names[:-1])} and {names[-1]}"


def _held_open(table: Table, _: ColumnRequest) -> AbstractContextManager[Table]:
    return nullcontext(table)


def _is_empty(path: Path, naming: str, options: FileOptions) -> bool:
    """Tell whether a file holds no record, as the last page of a web service's answers does."""
    if path.stat().st_size > _LARGEST_EMPTY_PAGE:
        return False
    try:
        with file_table(path, options, ColumnRequest({naming: [getattr(options, naming)]})):
            return False
    except TspmgError as error:  # any other fault is reported when the file is read
        return isinstance(error, EmptyFileError)


def _sources(
    edges: Any, transactions: Any, positions: Positions | None, make: _MakeSource
) -> tuple[list[TableSource], list[TableSource]]:
    """Tables that have the same parts become the same object, so that they are read once.

    A single table, which comes in place of the `edges`, gives no source of edges.
    """
    made: dict[tuple[Any, ...], TableSource] = {}

    def source(given: Any, role: str, are_edges: bool = False) -> TableSource:
        if not _several(given):
            raise TspmgError(f"The list of {role} is empty.")
        new = make(_several(given), role, are_edges)
        return made.setdefault((are_edges, new.identity), new)

    if positions is None and transactions is None:
        return [], [source(edges, "the table")]
    if positions is None:
        return [source(edges, "the edges", are_edges=True)], [source(transactions, "the transactions")]
    names = _checked(positions)
    edges = _several(edges)
    transactions = [] if transactions is None else _several(transactions)
    if len(edges) != len(names) - 1 or len(transactions) != len(names):
        raise TspmgError(
            f"{len(names)} ",
            Option("positions"),
            f" need a list of {len(names) - 1} for the edges, a table for each hop, and a list of {len(names)} for the "
            f"transactions, a table for each position. These have {len(edges)} and {len(transactions)}.",
        )
    hops = [
        source(table, f"the edges from {names[at]} to {names[at + 1]}", are_edges=True)
        for at, table in enumerate(edges)
    ]
    return hops, [source(table, f"the transactions of {name}") for name, table in zip(names, transactions, strict=True)]


def _several(given: Any) -> Sequence[Any]:
    return given if isinstance(given, list | tuple) else [given]


def _checked(positions: Positions) -> list[str]:
    is_mapping = isinstance(positions, Mapping)
    if not is_mapping or not all(isinstance(word, str) and word for word in (*positions, *positions.values())):
        raise TspmgError(
            Option("positions"), " must map the name of each position to the kind of its vertices, as helper to User."
        )
    if not 2 <= len(positions) <= limits.MAX_LENGTH + 1:
        raise TspmgError(Option("positions"), f" must have 2 to {limits.MAX_LENGTH + 1} names, not {len(positions)}.")
    return list(positions)
