"""What a job may spend."""

from typing import Any

from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.jobs.options import WorkerOptions
from tspmg_neo4j.jobs.request import Request
from tspmg_neo4j.options.base import Options
from tspmg_neo4j.options.mining import AUTO_TIME_LIMIT, DEFAULT_SAMPLES, MineOptions
from tspmg_neo4j.runtime.cores import usable_cores

_CAPS = {"k": "k", "top": "k", "length": "length", "samples": "samples", "time_limit": "seconds"}


def cap_in_words(worker: WorkerOptions, cap: str) -> str:
    most = getattr(worker, f"max_{cap}")
    return f"this worker's limit of {most:,.15g}, which is set by `tspmg worker --max-{cap}`."


def capped(worker: WorkerOptions, asked: Options, request: Request) -> dict[str, Any]:
    """Return the options that were given, and defaults that keep within the caps. Refuse what does not."""
    options = asked.model_dump(exclude_unset=True)
    _check(worker, {"length": request.length_of_patterns} | options)
    if len(request.patterns) > worker.max_k:
        raise TspmgError(f"There are more patterns than {cap_in_words(worker, 'k')}")
    in_force = dict(asked)
    if "k" in in_force:
        rows = asked.row_limit if isinstance(asked, MineOptions) else in_force["k"]
        if rows is None:
            options["k"] = worker.max_k + 1  # one more, to notice that there are too many
        elif rows > worker.max_k:
            options["k"] = worker.max_k
    options |= _sampling(worker, in_force)
    # Threads change no answer, so a wish for more than the worker has is no error.
    threads = worker.concurrency or usable_cores()
    options["concurrency"] = min(options.get("concurrency") or threads, threads)
    return options


def _check(worker: WorkerOptions, given: dict[str, Any]) -> None:
    for name, cap in _CAPS.items():
        value = given.get(name)
        if value is not None and value > getattr(worker, f"max_{cap}"):
            raise TspmgError(Option(name, value), f" is above {cap_in_words(worker, cap)}")


def _sampling(worker: WorkerOptions, in_force: dict[str, Any]) -> dict[str, Any]:
    """Return the defaults of a sample, as far as the question has these options."""
    options = {}
    if "sample_limit" in in_force:
        options["sample_limit"] = min(in_force["sample_limit"], worker.max_samples)
    if "samples" in in_force and in_force.get("epsilon") is None and worker.max_samples < DEFAULT_SAMPLES:
        options["samples"] = in_force["samples"] or worker.max_samples
    if in_force.get("method", "auto") == "auto" and worker.max_seconds < 2 * AUTO_TIME_LIMIT:
        options["time_limit"] = in_force["time_limit"] or worker.max_seconds / 2  # leaves time to read the graph
    return options
