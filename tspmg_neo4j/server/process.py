"""A real Neo4j Community server on loopback, with no Docker."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.server import home, keeper
from tspmg_neo4j.server.jars import cached_jars, pinned_jars
from tspmg_neo4j.server.java import cause_in, find_java
from tspmg_neo4j.server.plugin import JAR_NAME, install

DEFAULT_VERSION = "5.26.30"
START_SECONDS = 300
OPENED_PACKAGES = ("java.nio", "java.io", "sun.nio.ch", "java.util.concurrent")


class LocalServer:
    """A running Neo4j, made by `local_server`. It ends with its `with` block, on `close`, or with this process."""

    def __init__(
        self,
        folder: Path | None,
        port: int,
        password: str | None,
        version: str,
        heap: str,
        tuned: str,
        plugin: bool,
        monitor: Monitor,
    ) -> None:
        jars = pinned_jars(version)
        series = version.partition(".")[0]
        java = find_java(17 if series == "5" else 21, f"Neo4j {version}")
        launcher = [java, f"-Xmx{heap}", "-cp", os.pathsep.join(map(str, cached_jars(jars, monitor)))]
        self.version = version
        self.port = _free_port(port)
        self._monitor = monitor
        self.uri = f"bolt://127.0.0.1:{self.port}"
        self._temporary = folder is None
        self._keeper: subprocess.Popen[bytes] | None = None
        with ExitStack() as undo:
            self.folder = folder or Path(tempfile.mkdtemp(prefix="tspmg-neo4j-"))
            if self._temporary:
                undo.callback(shutil.rmtree, self.folder, ignore_errors=True)
            home.claim(self.folder, series)
            undo.enter_context(FileLock(self.folder / "lock", blocking=False, thread_local=False))
            home.configure(self.folder, series, self.port, tuned)
            if plugin:
                install(self.folder / "plugins", monitor)
            else:
                (self.folder / "plugins" / JAR_NAME).unlink(missing_ok=True)
            self.auth = ("neo4j", home.settle_password(self.folder, launcher, password))
            self._command = [
                *launcher,
                "--enable-native-access=ALL-UNNAMED",
                *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED_PACKAGES),
                "org.neo4j.server.CommunityEntryPoint" if series == "5" else "org.neo4j.server.Neo4jCommunity",
                f"--home-dir={self.folder}",
                f"--config-dir={self.folder / 'conf'}",
                "--console-mode",
            ]
            undo.callback(self.stop)
            self.start()
            self._undo = undo.pop_all()

    def start(self) -> None:
        """Start again after `stop`, with the same data, address and password. Returns once the server answers."""
        if self._keeper:
            return
        log = self.folder / "console.log"
        with log.open("wb") as output:
            self._keeper = subprocess.Popen(
                [sys.executable, "-I", keeper.__file__, str(self.folder) if self._temporary else "", *self._command],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=home.environment(self.folder),
                start_new_session=True,  # Ctrl-C is for the application, which may still need the server
            )
        deadline = time.monotonic() + START_SECONDS
        with self._monitor.stage("start Neo4j") as advance:
            while " Started." not in log.read_text(errors="replace"):
                if self._keeper.poll() is not None or time.monotonic() > deadline:
                    self.stop(kill=True)
                    raise TspmgError(f"Neo4j did not start: {cause_in(log.read_text(errors='replace'))}")
                advance(0)
                time.sleep(0.05)
            self._log_in()

    def _log_in(self) -> None:
        import neo4j

        try:
            with neo4j.GraphDatabase.driver(self.uri, auth=self.auth) as driver:
                driver.verify_connectivity()
        except neo4j.exceptions.AuthError as error:
            raise TspmgError(f"The database in {self.folder} has another password.") from error
        except neo4j.exceptions.DriverError as error:
            raise TspmgError(
                f"Neo4j started, but does not answer at {self.uri}. Do its settings ask for TLS?"
            ) from error

    def stop(self, *, kill: bool = False) -> None:
        """Stop the server and keep its data. `kill` gives it no time to shut down, as in a crash."""
        process = self._keeper
        if process:
            self._keeper = None
            process.communicate(b"kill" if kill else b"stop")

    def restart(self, *, kill: bool = False) -> None:
        self.stop(kill=kill)
        self.start()

    def wait(self) -> None:
        """Block while the server runs. Raises if it ends without being told to."""
        process = self._keeper
        if process:
            process.wait()
            if self._keeper is process:
                said = (self.folder / "console.log").read_text(errors="replace")
                raise TspmgError(f"Neo4j stopped by itself. Its last words: {cause_in(said)}")

    def close(self) -> None:
        """Stop for good, and delete the folder if it is temporary."""
        self.stop(kill=self._temporary)
        self._undo.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def local_server(
    folder: str | os.PathLike[str] | None = None,
    *,
    port: int | None = None,
    password: str | None = None,
    version: str = DEFAULT_VERSION,
    heap: str = "2g",
    settings: Mapping[str, object] | None = None,
    plugin: bool = True,
    monitor: Monitor | None = None,
) -> LocalServer:
    """Start Neo4j Community on 127.0.0.1, and return it once it answers at `uri` to `auth`.

    Without `folder` the data is temporary. Without `port` a free one is taken. Without `password` one is drawn, and
    kept in the folder for the next start. `settings` are further lines of `neo4j.conf`, such as
    `{"dbms.memory.transaction.total.max": "250m"}`; none can make the server talk or listen elsewhere. With `plugin`
    it has the procedures of `CALL tspmg.mine`, which a worker answers. The first call downloads the server.
    """
    if not re.fullmatch(r"[1-9]\d*[mMgG]", heap):
        raise TspmgError(f'heap="{heap}" is not a size such as 512m or 4g.')
    path = None if folder is None else Path(folder).expanduser().absolute()
    try:
        tuned = home.tuning(settings or {})
        return LocalServer(path, port or 0, password, version, heap, tuned, plugin, monitor or Monitor())
    except Timeout as error:
        raise TspmgError(f"Another server is running in {path}.") from error
    except OSError as error:
        raise TspmgError(f"The local server cannot use its files: {error}") from error


def _free_port(wanted: int) -> int:
    """Return `wanted` if it is free, or any free port for 0."""
    with suppress(OSError, OverflowError), socket.create_server(("127.0.0.1", wanted)) as probe:
        return probe.getsockname()[1]
    raise TspmgError(f"Port {wanted} is in use or not allowed. Choose another.")
