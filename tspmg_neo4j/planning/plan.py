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

# The shares of the time limit that `auto` gives to exact counting, to drawing a sample, to its search, and to a beam.
_EXACT, _DRAW, _SAMPLE, _BEAM = 0.4, 0.15, 0.1, 0.1


class PlanStep(NamedTuple):
    """One way to answer. The next is taken only if this one cannot count the graph, or is over its budget."""

    method: str
    options: MineOptions  # the question as this step answers it
    budget: float = math.inf  # of counted work
    beam: bool = False  # follow only the likeliest prefixes


class Plan(NamedTuple):
    steps: list[PlanStep]
    memory_bytes: int  # about the most that an exact answer takes
    obstacle: Words  # why `auto` does not begin with exact counting


def make_plan(graphs: Sequence[Minable], options: MineOptions) -> Plan:
    """Plan a question, before any view is read."""
    in_database = [graph for graph in graphs if not isinstance(graph, GraphData)]
    if options.method == "sample":
        return Plan([PlanStep("sample", options)], 0, [])
    # A view's search needs less than reading it did.
    needed = sum(_search_bytes(g, options.length) if isinstance(g, GraphData) else g.memory_needed() for g in graphs)
    short = shortage("An exact answer", needed)
    if short and in_database:
        return Plan([], needed, short)
    if options.method != "auto":
        return Plan([PlanStep(options.method, options)], needed, [])
    limit = options.deadline or math.inf
    affordable = int(min(_DRAW * limit / (work.WALK_STEP * (options.length + 1) * len(graphs)), DEFAULT_SAMPLES))
    sized = options.samples or options.epsilon or affordable == DEFAULT_SAMPLES
    sampled = options if sized else options.model_copy(update={"samples": max(1, affordable)})
    steps = [PlanStep("exact", options, _EXACT * limit), PlanStep("sample", sampled, _SAMPLE * limit)]
    if options.row_limit:
        steps.append(PlanStep("sample", _for_a_beam(sampled), _BEAM * limit, beam=True))
    if short:
        return Plan(
            steps[1:],
            needed,
            [*short, " With more, the same seed gives these rows only by ", Option("method", "sample"), "."],
        )
    return Plan(steps, needed, [])


def shortage(what: str, needed: int) -> Words:
    """Say so if the memory that something needs is not free."""
    free = memory.available_bytes()
    return [f"{what} needs about {needed / 1e6:,.0f} MB of memory, and {free / 1e6:,.0f} MB are free."] * (
        needed > free
    )


def too_large_to_read(obstacle: Words, can_sample: bool) -> TooLargeError:
    if can_sample:
        cure: Words = [
            Option("method", "sample"),
            " samples in the database instead, and stores tables on the view's nodes.",
        ]
    else:
        cure = [
            "This needs the whole graph in memory, so narrow the view. If the guess is too high, use its project()."
        ]
    return TooLargeError(*obstacle, " ", *cure)


def _search_bytes(graph: GraphData, length: int) -> int:
    entries = len(graph.transactions.members) + len(graph.transactions) + (graph.read.edges or 0)
    return 16 * entries + 200 * (length + 1) * len(graph.names)


def _for_a_beam(options: MineOptions) -> MineOptions:
    """A beam goes by support, which does not say which patterns are worth growing if rows are scored otherwise."""
    if not options.scored or options.closed or options.maximal:
        return options
    return options.model_copy(update={"max_items": max(1, len(options.starts_with), len(options.ends_with))})
