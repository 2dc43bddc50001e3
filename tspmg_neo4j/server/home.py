"""The folder of a local server: whose it is, its settings and its password."""

import os
import re
import secrets
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.runtime.files import write_text

# Without these, Neo4j reports usage over the internet, and its later versions broadcast on the local network.
SETTINGS = """\
server.default_listen_address=127.0.0.1
server.bolt.listen_address=127.0.0.1:{port}
server.bolt.advertised_address=127.0.0.1:{port}
server.http.enabled=false
server.https.enabled=false
dbms.usage_report.enabled=false
client.allow_telemetry=false
"""
SETTINGS_OF_5 = """\
internal.dbms.bolt.netty_server_shutdown_quiet_period=0
"""
SETTINGS_SINCE_5 = """\
internal.dbms.bolt.netty_server_shutdown_quiet_period_duration=0s
dbms.fleet_manager.enabled=false
server.fleet_discovery.enabled=false
"""
DEFAULTS = {
    "server.memory.pagecache.size": "1g",
    "db.tx_log.preallocate": "false",
    "db.tx_log.rotation.retention_policy": "keep_none",
}
# What a caller may set. A list of what is forbidden would miss the settings' older names, and those yet to come.
TUNABLE = (
    "db.",
    "dbms.cypher.",
    "dbms.memory.",
    "dbms.security.procedures.",
    "dbms.ssl.policy.bolt.",
    "server.bolt.thread_pool_",
    "server.bolt.tls_level",
    "server.memory.",
)
MIN_PASSWORD_LENGTH = 8


def claim(home: Path, series: str) -> None:
    """Make `home` the folder of a server of this series (`5`, `2026`), unless it holds anything else."""
    marker = home / "neo4j-series"
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not any(home.iterdir()):
        write_text(marker, series)
    if not marker.exists():
        raise TspmgError(f"{home} holds other files. Give the server a new or empty folder.")
    found = marker.read_text()
    if found != series:
        raise TspmgError(f"{home} holds a database of Neo4j {found}. Use that version, or another folder.")


def tuning(settings: Mapping[str, object]) -> str:
    """Return the lines of `neo4j.conf` for a caller's settings, and for the defaults that they leave."""
    lines = ""
    for name, value in {**DEFAULTS, **settings}.items():
        if not (isinstance(name, str) and re.fullmatch(r"[\w.]+", name) and name.startswith(TUNABLE)):
            raise TspmgError(
                f"The local server stays silent and on loopback, so it does not take the setting {name!r}."
                f" It takes those that start with {', '.join(TUNABLE)}"
            )
        if name.startswith("server.memory.heap."):  # only Neo4j's own start script reads these
            raise TspmgError(f"{name} would have no effect. Give ", Option("heap"), ".")
        text = str(value).lower() if isinstance(value, bool) else str(value)
        if not text or not text.isprintable():
            raise TspmgError(f"The value of {name} must be one line of text.")
        lines += f"{name}={text}\n".replace("\\", "\\\\")  # a backslash at the end would swallow the next line
    return lines


def configure(home: Path, series: str, port: int, tuned: str) -> None:
    (home / "conf").mkdir(exist_ok=True)
    settings = SETTINGS.format(port=port) + (SETTINGS_OF_5 if series == "5" else SETTINGS_SINCE_5)
    write_text(home / "conf" / "neo4j.conf", settings + tuned)  # half a file could lack the lines that keep it silent


def environment(home: Path) -> dict[str, str]:
    """Return the environment of Neo4j's programs, which must not learn of the user's own database."""
    others = {name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")}
    return others | {"NEO4J_HOME": str(home), "NEO4J_CONF": str(home / "conf")}


def settle_password(home: Path, java: list[str], password: str | None) -> str:
    """Return the password, after setting it if the database is new. Only one that was drawn here is kept on disk."""
    kept = home / "password"
    if (home / "data" / "databases" / "system").exists():
        if password is None and not kept.exists():
            raise TspmgError(f"The database in {home} was made with a password of your own. Give it again.")
        return kept.read_text() if password is None else password
    kept.unlink(missing_ok=True)
    if password is None:
        password = secrets.token_hex(12)
        write_text(kept, password, private=True)
    if len(password) < MIN_PASSWORD_LENGTH or not password.isprintable():
        raise TspmgError(f"The password must be at least {MIN_PASSWORD_LENGTH} printable characters.")
    quoted = password.replace("\\", "\\\\").replace('"', '\\"')
    with tempfile.TemporaryDirectory(dir=home) as private:
        arguments = Path(private, "arguments")  # Java reads them from here, so the process list does not show them
        arguments.write_text(f'org.neo4j.cli.AdminTool dbms set-initial-password -- "{quoted}"')
        tool = subprocess.run([*java, f"@{arguments}"], env=environment(home), capture_output=True, text=True)
    if tool.returncode:
        said = " ".join((tool.stderr or tool.stdout).replace(password, "…").split())
        raise TspmgError(f"Neo4j could not set the password: {said[:300]}")
    return password
