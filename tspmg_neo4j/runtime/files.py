"""Files: those that ship beside the code, and output that is written whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tspmg_neo4j.errors import TspmgError


def shipped(name: str) -> Path:
    """Return a folder that stands inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent / name


@contextmanager
def written_whole(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` if the block ends well. Until then, readers see what was there.

    A link is followed. The file keeps the permissions of the one that it replaces, unless it is to be `private`.
    """
    try:
        target = Path(os.path.realpath(path))
        if target.exists() and not target.is_file():  # renaming would replace a device or a pipe
            raise TspmgError(f'Cannot write "{path}": it is not a regular file.')
        draft = target.with_name(f".{uuid.uuid4().hex}.tspmg-draft")
        try:
            draft.touch(mode=0o600 if private or target.exists() else 0o666, exist_ok=False)
            with draft.open("wb") as file:
                if target.exists() and not private:
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise TspmgError(f'Cannot write "{path}": {error.strerror or error}.') from error


def write_text(path: Path, text: str, *, private: bool = False) -> None:
    with written_whole(path, private=private) as file:
        file.write(text.encode())
