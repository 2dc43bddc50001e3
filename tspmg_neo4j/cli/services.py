"""The commands that set up and run a server and its workers."""

import logging
import shlex
import signal
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

import click

import tspmg_neo4j as tspmg
from tspmg_neo4j.cli.flags import Flag, Given, command, flags_of, pick
from tspmg_neo4j.cli.output import tell
from tspmg_neo4j.cli.sources import CONNECTION, database
from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.jobs.options import WorkerOptions
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.runtime.files import write_text


@command(
    [Flag("once", "Worker", "Exit when the queue is empty.", is_flag=True, default=None)],
    flags_of(WorkerOptions, "Worker"),
    CONNECTION,
)
def worker(given: Given) -> None:
    """Answer the calls and jobs that come from Cypher.

    On Ctrl-C or SIGTERM it hands its job back to the queue, and exits.
    """
    options = WorkerOptions.parse(pick(given, WorkerOptions))
    db, stop = database(given), threading.Event()
    for request in (signal.SIGINT, signal.SIGTERM):
        signal.signal(request, lambda *_: stop.set())
    _log_jobs()
    tspmg.run_worker(db, options, once="once" in given, stop=stop)


def _log_jobs() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("tspmg_neo4j.jobs").setLevel(logging.INFO)


@command([Flag("into", "Options", "The server's folder of plugins.", metavar="FOLDER", required=True)])
def plugin(given: Given) -> None:
    """Build the plugin that gives Neo4j `CALL tspmg.mine`.

    It needs a Java runtime, 17 or later. Restart Neo4j afterwards, and run `tspmg worker` to answer the calls.
    """
    from tspmg_neo4j.server.plugin import install

    click.echo(install(Path(given["into"]).expanduser(), Monitor()))
    tell("Restart Neo4j to load it, and run `tspmg worker`.")


@command(
    [
        Flag("folder", "Options", "Holds the data. [default: in your user data folder]", metavar="FOLDER"),
        Flag("temporary", "Options", "Delete the data when the server stops.", is_flag=True, default=None),
        Flag("port", "Options", "0 takes any free one.", type=int, default=7687, show_default=True),
        Flag("neo4j_version", "Options", "The version of Neo4j Community. [default: the long-term release]"),
        Flag("heap", "Options", "The server's memory.", default="2g", show_default=True),
        Flag("setting", "Options", "A further line of neo4j.conf. [repeatable]", metavar="NAME=VALUE", multiple=True),
        Flag("worker", "Worker", "Run a worker too, so that CALL works at once.", is_flag=True, default=None),
    ],
    flags_of(WorkerOptions, "Worker"),
)
def server(given: Given) -> None:
    """Run a real Neo4j on this machine, with no Docker.

    It listens on loopback only. Its address and password go to a file that only you can read, whose path is printed:
    `source` it in a shell, or give it to --env-file.
    """
    from platformdirs import user_data_path

    from tspmg_neo4j.jobs.worker import working

    if "temporary" in given and "folder" in given:
        raise TspmgError("Give --folder or --temporary, not both.")
    for name in [] if "worker" in given else pick(given, WorkerOptions):
        raise TspmgError(Option(name), " is for a worker. Add --worker.")
    options = WorkerOptions.parse(pick(given, WorkerOptions))
    folder = None if "temporary" in given else given.get("folder", user_data_path("tspmg-neo4j") / "server")
    version = {"version": given["neo4j_version"]} if "neo4j_version" in given else {}
    settings = dict(line.partition("=")[::2] for line in given.get("setting", ()))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tspmg.local_server(folder, port=given["port"], heap=given["heap"], settings=settings, **version) as running:
        variables = zip(("URI", "USERNAME", "PASSWORD", "DATABASE"), (running.uri, *running.auth, "neo4j"), strict=True)
        credentials = running.folder / "neo4j.env"
        write_text(credentials, "".join(f"export NEO4J_{name}={value}\n" for name, value in variables), private=True)
        with suppress(KeyboardInterrupt), ExitStack() as stack:
            if "worker" in given:
                _log_jobs()
                db = stack.enter_context(tspmg.connect(running.uri, auth=running.auth))
                stack.enter_context(working(db, options))
            tell(f"Neo4j {running.version} is at {running.uri}, with its data in {running.folder}. Ctrl-C stops it.")
            tell("To use it from another terminal, give this file to --env-file, or run:")
            click.echo(f"source {shlex.quote(str(credentials))}")
            running.wait()
