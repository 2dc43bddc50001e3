"""Neo4j's jars: pinned by checksum, downloaded once, and cached. They are GPLv3, so they are never shipped."""

import hashlib
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import platformdirs
from filelock import FileLock

from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.monitor import Monitor

PINS = Path(__file__).with_name("pins")
ATTEMPTS = 4
DOWNLOADS_AT_ONCE = 4  # most jars are small, so waiting for each answer costs more than its bytes


class Jar(NamedTuple):
    """One line of a pin file. Coordinates are `group:artifact:version:classifier`."""

    sha256: str
    size: int
    coordinates: str

    @property
    def name(self) -> str:
        return self.coordinates.rstrip(":").replace(":", "-") + ".jar"

    def is_at(self, path: Path) -> bool:
        return path.is_file() and checksum(path) == self.sha256


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def pinned_jars(version: str) -> list[Jar]:
    """Return the jars of a Neo4j version, in the order of its class path."""
    versions = sorted(pin.stem for pin in PINS.glob("*.txt"))
    if version not in versions:
        raise TspmgError(f'The local server has no Neo4j "{version}". Choose {" or ".join(versions)}.')
    lines = (PINS / f"{version}.txt").read_text().splitlines()
    return [Jar(sha256, int(size), coordinates) for sha256, size, coordinates in map(str.split, lines)]


def cache_folder() -> Path:
    return platformdirs.user_cache_path("tspmg-neo4j") / "jars"


def cached_jars(jars: list[Jar], monitor: Monitor, what: str = "Neo4j Community") -> list[Path]:
    """Return the verified files of `jars`, after downloading those that are missing or damaged."""
    cache = cache_folder()
    missing = [jar for jar in jars if not jar.is_at(cache / jar.name)]
    if missing:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / "lock"):
            missing = [jar for jar in missing if not jar.is_at(cache / jar.name)]  # another process may have been first
            if missing:
                size = sum(jar.size for jar in missing)
                monitor.note(f"Downloading {what} ({size / 1e6:.0f} MB) to {cache}. This happens once.")
                _fill(cache, missing, monitor)
    return [cache / jar.name for jar in jars]


def _fill(cache: Path, jars: list[Jar], monitor: Monitor) -> None:
    """Download beside the cache, and move each jar in only once it is verified."""
    partial = cache / "partial"
    shutil.rmtree(partial, ignore_errors=True)  # left by a download that was killed
    pool = ThreadPoolExecutor(DOWNLOADS_AT_ONCE)
    try:
        with monitor.stage("download", sum(jar.size for jar in jars)) as advance:
            paths = pool.map(lambda jar: download(jar.coordinates, partial), jars)
            for jar, path in zip(jars, paths, strict=True):
                if not jar.is_at(path):
                    raise TspmgError(f"The download of {jar.name} does not match its pinned checksum. Try again.")
                path.replace(cache / jar.name)
                advance(jar.size)
    finally:
        pool.shutdown(cancel_futures=True)
        shutil.rmtree(partial, ignore_errors=True)


def download(coordinates: str, folder: Path) -> Path:
    """Fetch one jar from Maven Central into `folder`, unverified."""
    from jgo.maven import MavenContext

    group, artifact, version, classifier = coordinates.split(":")
    jar = MavenContext(repo_cache=folder).project(group, artifact).at_version(version).artifact(classifier=classifier)
    for attempt in range(ATTEMPTS):  # among hundreds of requests, one may well fail
        time.sleep(attempt)
        try:
            return jar.resolve()
        except (OSError, RuntimeError) as error:
            jar.cached_path.unlink(missing_ok=True)
            failure = error
    raise TspmgError(f"Could not download {artifact} {version}: {failure}") from failure
