"""The commands that set up and run a server and its workers."""

import logging
import shlex
import signal
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

import tspmg_neo4j as tspmg
from tspmg_neo4j.cli.flags import Flag, Given, command, flags_of, switch
from tspmg_neo4j.cli.output import tell
from tspmg_neo4j.cli.sources import CONNECTION, database
from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.jobs.options import WorkerOptions
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.runtime.files import write_text

if TYPE_CHECKING:
    from tspmg_neo4j.server.process import LocalServer

ONCE = switch("once", "Worker", "Exit when the queue is empty. A standing job that is due has one turn.")
INTO: Flag[str] = Flag("into", "Options", "The server's folder of plugins.", metavar="FOLDER", required=True)
FOLDER: Flag[str] = Flag("folder", "Options", "Holds the data. [default: in your user data folder]", metavar="FOLDER")
TEMPORARY = switch("temporary", "Options", "Delete the data when the server stops.")
PORT: Flag[int] = Flag("port", "Options", "0 takes any free one.", type=int, default=7687, show_default=True)
VERSION: Flag[str] = Flag(
    "neo4j_version", "Options", "The version of Neo4j Community. [default: the long-term release]"
)
HEAP: Flag[str] = Flag("heap", "Options", "The server's memory.", default="2g", show_default=True)
SETTING: Flag[tuple[str, ...]] = Flag(
    "setting", "Options", "A further line of neo4j.conf. [repeatable]", metavar="NAME=VALUE", multiple=True
)
WORKER = switch("worker", "Worker", "Run a worker too, so that CALL works at once.")


@command([ONCE], flags_of(WorkerOptions, "Worker"), CONNECTION)
def worker(given: Given) -> None:
    """Answer the calls and jobs that come from Cypher.

    On Ctrl-C or SIGTERM it hands its job back to the queue, and exits.
    """
    options = given.parse(WorkerOptions)
    db = database(given)
    stop = threading.Event()
    for request in (signal.SIGINT, signal.SIGTERM):
        signal.signal(request, lambda *_: stop.set())
    _log_jobs()
    tspmg.run_worker(db, options, once=ONCE in given, stop=stop)


def _log_jobs() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("tspmg_neo4j.jobs").setLevel(logging.INFO)


@command([INTO])
def plugin(given: Given) -> None:
    """Build the plugin that gives Neo4j `CALL tspmg.mine`.

    It needs a Java runtime, 17 or later. Restart Neo4j afterwards, and run `tspmg worker` to answer the calls.
    """
    from tspmg_neo4j.server.plugin import install

    click.echo(install(Path(given[INTO]).expanduser(), Monitor()))
    tell("Restart Neo4j to load it, and run `tspmg worker`.")


@command([FOLDER, TEMPORARY, PORT, VERSION, HEAP, SETTING, WORKER], flags_of(WorkerOptions, "Worker"))
def server(given: Given) -> None:
    """Run a real Neo4j on this machine, with no Docker.

    It listens on loopback only. Its address and password go to a file that only you can read, whose path is printed:
    `source` it in a shell, or give it to --env-file.
    """
    from tspmg_neo4j.jobs.worker import working

    for_worker = list(given.keywords(WorkerOptions))
    if for_worker and WORKER not in given:
        raise TspmgError(Option(for_worker[0]), " is for a worker. Add --worker.")
    options = given.parse(WorkerOptions)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with _started(given) as running, suppress(KeyboardInterrupt), ExitStack() as stack:
        credentials = _write_credentials(running)
        if WORKER in given:
            _log_jobs()
            db = stack.enter_context(tspmg.connect(running.uri, auth=running.auth))
            stack.enter_context(working(db, options, on_fault=running.stop))
        tell(f"Neo4j {running.version} is at {running.uri}, with its data in {running.folder}. Ctrl-C stops it.")
        tell("To use it from another terminal, give this file to --env-file, or run:")
        click.echo(f"source {shlex.quote(str(credentials))}")
        running.wait()


def _started(given: Given) -> "LocalServer":
    from platformdirs import user_data_path

    from tspmg_neo4j.server.process import DEFAULT_VERSION

    if TEMPORARY in given and FOLDER in given:
        raise TspmgError("Give --folder or --temporary, not both.")
    folder: str | Path | None = given.get(FOLDER)
    if folder is None and TEMPORARY not in given:
        folder = user_data_path("tspmg-neo4j") / "server"
    settings = {}
    for line in given.every(SETTING):
        name, _, value = line.partition("=")
        settings[name] = value
    version = given.get(VERSION) or DEFAULT_VERSION
    return tspmg.local_server(folder, port=given[PORT], version=version, heap=given[HEAP], settings=settings)


def _write_credentials(running: "LocalServer") -> Path:
    username, password = running.auth
    variables = {"URI": running.uri, "USERNAME": username, "PASSWORD": password, "DATABASE": "neo4j"}
    path = running.folder / "neo4j.env"
    write_text(path, "".join(f"export NEO4J_{name}={value}\n" for name, value in variables.items()), private=True)
    return path
