"""Takes the names of vertices out of a result. A view takes any unique property for its key, even an e-mail address."""

from dataclasses import replace
from typing import Any

from tspmg_neo4j.result import Result


def without_vertices(result: Result, key_property: str) -> Result:
    """Return the result with no vertex in it. Its reason says that `key_property` would have to be allowed."""
    if "top_vertex" not in result.columns and "vertices" not in result.columns:
        return result
    remedy = f'Vertices are not named, unless the worker has `--allow-properties "{key_property}"`.'
    return replace(
        result,
        rows=tuple(_anonymous(row) for row in result.rows),
        like_with_like=tuple(_anonymous(row) for row in result.like_with_like),
        reason=f"{result.reason} {remedy}".strip(),
    )


def _anonymous(row: Any) -> Any:
    row = dict(row)
    if "top_vertex" in row:
        row["top_vertex"] = None
    if "vertices" in row:
        row["vertices"] = tuple(entry | {"vertex": None} for entry in row["vertices"])
    if "examples" in row:
        row["examples"] = tuple(entry | {"path": None} for entry in row["examples"])
    return row
