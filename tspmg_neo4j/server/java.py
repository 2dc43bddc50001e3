"""The Java on this machine, and what it says when it fails."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from tspmg_neo4j.errors import TspmgError


def find_java(oldest: int, purpose: str) -> str:
    """Return the Java of `JAVA_HOME`, or else that of the `PATH`. `which` knows what Windows calls it."""
    needs = f"{purpose} needs Java {oldest} or later"
    java_home = os.environ.get("JAVA_HOME")
    at_home = shutil.which("java", path=Path(java_home, "bin")) if java_home else None
    java = at_home or shutil.which("java")
    if not java:
        raise TspmgError(f"{needs}. Install it, or set JAVA_HOME.")
    said = subprocess.run([java, "-version"], capture_output=True, text=True, errors="replace").stderr
    found = re.search(r' version "((?:1\.)?(\d+)[^"]*)"', said)  # such as 1.8.0_402, 21.0.10-internal or 26-ea
    if not found:
        raise TspmgError(f"{needs}, and {java} does not run: {cause_in(said)}")
    if int(found[2]) < oldest:
        raise TspmgError(f"{needs}, but {java} is {found[1]}. Install a later one, or set JAVA_HOME to it.")
    return java


def cause_in(log: str) -> str:
    """Return the innermost cause in a Java log, else its last line."""
    lines = [line for line in log.splitlines() if line.strip() and not line[0].isspace()]
    causes = [line for line in lines if line.startswith("Caused by")]
    return (causes or lines or ["it wrote nothing."])[-1]
