"""Linux's control groups, through which containers, systemd and Slurm limit a process."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

MEMBERSHIP = Path("/proc/self/cgroup")
MOUNT = Path("/sys/fs/cgroup")


def groups(controller: str) -> Iterator[Path]:
    """Yield the folders of this process's group and of those above it, since the limits of all of them hold.

    Some may not exist: a container can have its own group mounted at the top.
    """
    for line in _text(MEMBERSHIP).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):  # version 2 has one tree for all controllers
            group = PurePosixPath(name.lstrip("/"))
            yield from (MOUNT / controllers / folder for folder in (group, *group.parents))


def words(group: Path, *files: str) -> list[str]:
    """Return the words in those of a group's files that it has."""
    return [word for file in files for word in _text(group / file).split()]


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
