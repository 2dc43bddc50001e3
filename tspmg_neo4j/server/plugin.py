"""Builds the plugin's jar from its one source. The compiler is itself a jar, so a Java runtime is enough."""

import hashlib
import os
import subprocess
import tempfile
import zipfile
from importlib.metadata import version
from pathlib import Path

from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.runtime.files import shipped, written_whole
from tspmg_neo4j.server.jars import Jar, cache_folder, cached_jars, pinned_jars
from tspmg_neo4j.server.java import find_java

JAR_NAME = "tspmg.jar"  # the same in each release, so that a new one replaces the old
PROTOCOL = 2  # rises when a plugin and a worker would no longer understand each other

COMPILER = Jar(
    "05cc22a24e7982970f63a405fc6c820bc80b806f27f3c5a6236fc475f8f7152b", 3_312_549, "org.eclipse.jdt:ecj:3.40.0:"
)
# Built against the oldest line, the jar serves the later ones too.
_BUILT_FOR = "5.26.30"
_JAVA = 17
_APIS = ("annotations", "neo4j-common", "neo4j-graphdb-api", "neo4j-procedure-api", "neo4j-resource")


def release() -> str:
    return version("tspmg-neo4j")


def install(folder: Path, monitor: Monitor) -> Path:
    """Put the plugin into a server's folder of plugins, and return its path. Each source is compiled once."""
    source = (shipped("plugin") / "Procedures.java").read_text(encoding="utf-8")
    source = source.replace("{{release}}", release()).replace("{{protocol}}", str(PROTOCOL))
    built = cache_folder() / f"tspmg-{hashlib.sha256(source.encode()).hexdigest()[:16]}.jar"
    if not zipfile.is_zipfile(built):
        _build(source, built, monitor)
    folder.mkdir(parents=True, exist_ok=True)
    with written_whole(folder / JAR_NAME) as file:
        file.write(built.read_bytes())
    return folder / JAR_NAME


def _build(source: str, jar: Path, monitor: Monitor) -> None:
    java = find_java(_JAVA, "Building the plugin")
    apis = [one for one in pinned_jars(_BUILT_FOR) if one.coordinates.split(":")[1] in _APIS]
    compiler, *class_path = cached_jars([COMPILER, *apis], monitor, "a Java compiler and Neo4j's interfaces")
    with monitor.stage("build the plugin"), tempfile.TemporaryDirectory() as folder:
        Path(folder, "Procedures.java").write_text(source, encoding="utf-8")
        flags = [f"-{_JAVA}", "-proc:none", "-encoding", "UTF-8", "-cp", os.pathsep.join(map(str, class_path))]
        command = [java, "-jar", str(compiler), *flags, "-d", "classes", "Procedures.java"]
        ended = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        if ended.returncode:
            raise TspmgError(f"The plugin does not compile with {java}: {' '.join(ended.stderr.split())[:500]}")
        with written_whole(jar) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted(Path(folder, "classes").rglob("*.class")):
                archive.write(path, path.relative_to(Path(folder, "classes")))
