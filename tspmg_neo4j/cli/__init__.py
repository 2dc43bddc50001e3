"""The `tspmg` command. Results go to standard output; progress and messages go to standard error."""

import logging
import sys
from collections.abc import Sequence
from contextlib import nullcontext

import click

from tspmg_neo4j.cli import demo, explore, graphs, questions, runs, services, tracing
from tspmg_neo4j.cli.flags import spell
from tspmg_neo4j.cli.interrupt import INTERRUPTED, interruptible, prompt_interrupt
from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.report.wording import visible


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of a user's work, not of the alphabet


@click.group(
    cls=_Commands,
    commands=[
        *(demo.demo, explore.explore, graphs.inspect, graphs.load),
        *(questions.themes, questions.discover, questions.complete, questions.mine),
        *(questions.compare, questions.trend, questions.count),
        *(tracing.explain, tracing.support, tracing.matches, tracing.features, tracing.link),
        *(graphs.project, graphs.degrees, runs.runs, runs.show, runs.delete, runs.clean),
        *(services.worker, services.plugin, services.server),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.version_option(package_name="tspmg-neo4j")
def tspmg() -> None:
    """Find the top-k sequences of itemsets along the paths of a graph, in Neo4j or in files.

    The database is named by NEO4J_URI, NEO4J_USERNAME, NEO4J_PASSWORD and NEO4J_DATABASE, or by --env-file.
    """


def main() -> None:
    """Run the program: `run`, with the settings that belong to the whole process."""
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    logging.getLogger("neo4j").addHandler(logging.NullHandler())  # what the driver warns of is raised as an error
    arguments = sys.argv[1:]
    # A service takes its time to stop: it hands its job back, or closes its database.
    is_service = arguments[:1] in (["worker"], ["server"])
    stopping = nullcontext() if is_service else prompt_interrupt()
    with stopping, interruptible():
        status = run(arguments)
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status. A fault that the user can put right is told in one line."""
    try:
        return tspmg.main(arguments, "tspmg", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as request:
        request.show()
        return request.exit_code
    except click.Abort:
        click.echo("Stopped.", err=True)
        return INTERRUPTED
    except click.ClickException as error:
        return _fail(" ".join(error.format_message().split()), error.exit_code)
    except TspmgError as error:
        return _fail(error.spelt(_as_flag))
    except OSError as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("This machine ran out of memory.")


def _fail(message: str, status: int = 1) -> int:
    click.echo(f"Error: {visible(message)}", err=True)
    return status


def _as_flag(option: Option) -> str:
    flag = f"-{option.name}" if len(option.name) == 1 else spell(option.name)
    return flag if option.value is None or option.value is True else f"{flag} {option.literal}"
