"""The arguments of `from_frames` and `from_files` become a source for each hop and each position."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

from tspmg_neo4j import limits
from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.reading.formats.files import file_table
from tspmg_neo4j.reading.formats.frames import frame_table
from tspmg_neo4j.reading.formats.paths import existing_paths
from tspmg_neo4j.reading.formats.table import ColumnRequest, Table, TableSource
from tspmg_neo4j.reading.options import FileOptions

Positions = Mapping[str, str]  # the name of each → the kind of its vertices


def frame_sources(
    edges: Any, transactions: Any, positions: Positions | None
) -> tuple[list[TableSource], list[TableSource]]:
    def source(given: Sequence[Any], role: str) -> TableSource:
        frames = {id(frame): frame for frame in given}
        labels = [f"table {at + 1} of {role}" if len(frames) > 1 else role for at in range(len(frames))]
        tables = map(frame_table, frames.values(), labels)
        return TableSource(role, [partial(_held_open, table) for table in tables], (*frames,))

    return _sources(edges, transactions, positions, source)


def file_sources(
    edges: Any, transactions: Any, positions: Positions | None, options: FileOptions
) -> tuple[list[TableSource], list[TableSource]]:
    def source(given: Sequence[Any], _: str) -> TableSource:
        paths = {path.resolve(): path for path in existing_paths(given)}
        label = f'"{next(iter(paths.values()))}"' + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")
        return TableSource(label, [partial(file_table, path, options) for path in paths.values()], (*paths,))

    return _sources(edges, transactions, positions, source)


def described(sources: Sequence[TableSource]) -> str:
    """Name the files without their folders, which the reader of a report has no business with."""
    names = list(dict.fromkeys(path.name for source in sources for path in source.identity))
    if len(names) > 4:
        names[3:] = [f"{len(names) - 3} more"]
    return f"the files {', '.join(names[:-1])} and {names[-1]}" if names[1:] else f"the file {names[0]}"


def _held_open(table: Table, _: ColumnRequest) -> AbstractContextManager[Table]:
    return nullcontext(table)


def _sources(
    edges: Any, transactions: Any, positions: Positions | None, make: Callable[[Sequence[Any], str], TableSource]
) -> tuple[list[TableSource], list[TableSource]]:
    """Tables that have the same parts become the same object, so that they are read once.

    A single table, which comes in place of the `edges`, gives no source of edges.
    """
    made: dict[tuple[Any, ...], TableSource] = {}

    def source(given: Any, role: str) -> TableSource:
        if not _several(given):
            raise TspmgError(f"The list of {role} is empty.")
        new = make(_several(given), role)
        return made.setdefault((role.startswith("the edges"), new.identity), new)

    if positions is None and transactions is None:
        return [], [source(edges, "the table")]
    if positions is None:
        return [source(edges, "the edges")], [source(transactions, "the transactions")]
    names, edges, transactions = (
        _checked(positions),
        _several(edges),
        _several(() if transactions is None else transactions),
    )
    if (len(edges), len(transactions)) != (len(names) - 1, len(names)):
        raise TspmgError(
            f"{len(names)} ",
            Option("positions"),
            f" need a list of {len(names) - 1} for the edges, a table for each hop, and a list of {len(names)} for the "
            f"transactions, a table for each position. These have {len(edges)} and {len(transactions)}.",
        )
    return (
        [source(table, f"the edges from {names[at]} to {names[at + 1]}") for at, table in enumerate(edges)],
        [source(table, f"the transactions of {name}") for name, table in zip(names, transactions, strict=True)],
    )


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
