"""Maintenance: `python -m tspmg_neo4j.server.pin VERSION` records the jars of a Neo4j version with their checksums."""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jgo

from tspmg_neo4j.runtime.files import write_text
from tspmg_neo4j.server.jars import DOWNLOADS_AT_ONCE, PINS, checksum, download


def pin(version: str) -> None:
    artifacts = [found for found in jgo.resolve(f"org.neo4j:neo4j:{version}") if found.packaging == "jar"]
    names = [f"{jar.groupId}:{jar.artifactId}:{jar.version}:{jar.classifier or ''}" for jar in artifacts]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(DOWNLOADS_AT_ONCE) as pool:
        paths = pool.map(lambda name: download(name, Path(folder)), names)
        lines = [f"{checksum(path)} {path.stat().st_size} {name}\n" for name, path in zip(names, paths, strict=True)]
    write_text(PINS / f"{version}.txt", "".join(lines))


if __name__ == "__main__":
    pin(sys.argv[1])
