"""Which methods a question is tried with, in which order, and how much work each may spend.

Nothing here looks at the wall clock, so a busy machine follows the same plan as an idle one.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from tspmg_neo4j.errors import Option, TooLargeError, Words
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.options.mining import DEFAULT_SAMPLES, MineOptions
from tspmg_neo4j.planning.sources import Minable
from tspmg_neo4j.runtime import memory, work

# The shares of the time limit that `auto` gives to each part of its plan.
_EXACT = 0.5
_DRAW = 0.15
_SAMPLE = 0.1
_BEAM = 0.1


class PlanStep(NamedTuple):
    """One way to answer. The next is taken only if this one cannot count the graph, or is over its budget."""

    method: str
    options: MineOptions  # the question as this step answers it
    budget: float = math.inf  # of counted work
    beam: bool = False  # follow only the likeliest prefixes


class Plan(NamedTuple):
    steps: list[PlanStep]
    obstacle: Words  # why `auto` does not begin with exact counting
    spare: float = 0.0  # the exact step's budget. What it leaves goes to the last step, whose failure is a refusal


def make_plan(graphs: Sequence[Minable], options: MineOptions) -> Plan:
    """Plan a question."""
    if options.method != "auto":
        return Plan([PlanStep(options.method, options)], [])
    limit = options.deadline or math.inf
    sampled = _with_affordable_samples(options, _DRAW * limit / len(graphs))
    steps = [PlanStep("sample", sampled, _SAMPLE * limit)]
    if options.row_limit:
        steps.append(PlanStep("sample", _for_a_beam(sampled), _BEAM * limit, beam=True))
    exact = PlanStep("exact", options, _EXACT * limit)
    short = shortage("An exact answer", exact_bytes(graphs, options.length))
    if short:
        obstacle = [*short, " With more, the same seed gives these rows only by ", Option("method", "sample"), "."]
        return Plan(steps, obstacle, exact.budget)
    return Plan([exact, *steps], [], exact.budget)


def exact_bytes(graphs: Sequence[Minable], length: int) -> int:
    """Return about the most memory that an exact answer takes. A view's search needs less than reading it does."""
    needed = 0
    for graph in graphs:
        if isinstance(graph, GraphData):
            entries = len(graph.transactions.members) + len(graph.transactions) + (graph.read.edges or 0)
            needed += 16 * entries + 200 * (length + 1) * len(graph.names)
        else:
            needed += graph.memory_needed()
    return needed


def shortage(what: str, needed: int) -> Words:
    """Say so if the memory that something needs is not free."""
    free = memory.available_bytes()
    if needed <= free:
        return []
    return [f"{what} needs about {needed / 1e6:,.0f} MB of memory, and {free / 1e6:,.0f} MB are free."]


def too_large_to_read(obstacle: Words, can_sample: bool) -> TooLargeError:
    if can_sample:
        cure = " samples in the database instead, and stores tables on the view's nodes."
        return TooLargeError(*obstacle, " ", Option("method", "sample"), cure)
    cure = " This needs the whole graph in memory, so narrow the view. If the guess is too high, use its project()."
    return TooLargeError(*obstacle, cure)


def _with_affordable_samples(options: MineOptions, budget: float) -> MineOptions:
    """Draw fewer walks than the default if that is over the budget, unless the caller has set the size."""
    affordable = budget / (work.WALK_STEP * (options.length + 1))
    if options.samples or options.epsilon or affordable >= DEFAULT_SAMPLES:
        return options
    return options.model_copy(update={"samples": max(1, int(affordable))})


def _for_a_beam(options: MineOptions) -> MineOptions:
    """A beam goes by support, which does not say which patterns are worth growing if rows are scored otherwise."""
    if not options.scored or options.closed or options.maximal:
        return options
    return options.model_copy(update={"max_items": max(1, len(options.starts_with), len(options.ends_with))})
