"""The paths that a user gives, checked before any file is read."""

from collections.abc import Sequence
from glob import glob
from os import PathLike
from pathlib import Path
from typing import Any

from tspmg_neo4j.errors import TspmgError, did_you_mean


def file_path(path: Any) -> Path:
    if not isinstance(path, str | PathLike):
        raise TspmgError(f"Expected the path of a file, not a {type(path).__name__}. Graph.from_frames takes frames.")
    return Path(path).expanduser()


def existing_paths(given: Sequence[Any]) -> list[Path]:
    """Return the paths, with the files that match in place of each pattern such as `part-*.csv`."""
    paths = []
    for path in map(file_path, given):
        found = [path] if path.exists() else _matches(path)
        if not found:
            near = did_you_mean(path.name, (other.name for other in path.parent.glob("*")))
            raise TspmgError(f'There is no file "{path}".{near}')
        paths += found
    return paths


def _matches(pattern: Path) -> list[Path]:
    names = glob(str(pattern), recursive=True)  # noqa: PTH207 (Path.glob takes no absolute pattern)
    return sorted(path for path in map(Path, names) if path.is_file())
