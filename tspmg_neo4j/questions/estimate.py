"""The size of a job, before mining it."""

import math
from dataclasses import asdict, dataclass
from typing import Unpack

import numpy as np

from tspmg_neo4j.answers import Record
from tspmg_neo4j.counting.counters import NotCountableError, walk_paths
from tspmg_neo4j.errors import TooLargeError, TspmgError
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.keywords import MineKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.mining import MineOptions
from tspmg_neo4j.planning.gathering import counted
from tspmg_neo4j.planning.loading import check_memory, stays_in_database
from tspmg_neo4j.planning.plan import exact_bytes, make_plan
from tspmg_neo4j.planning.run import Run
from tspmg_neo4j.planning.sources import Minable, length_of
from tspmg_neo4j.report.table import aligned
from tspmg_neo4j.report.wording import numbers, visible
from tspmg_neo4j.sampling.memory import without_weights


@dataclass(frozen=True, repr=False)
class Estimate:
    """What `mine` would face. The counts leave weights aside, and are `None` for a view that is too large to read."""

    paths: int | float | None
    sequences: int | float | None
    counts_exact: bool  # else they count walks too, so they are upper bounds
    memory_bytes: int  # for an exact answer, roughly
    method: str  # the first that `mine` would try, or "refuse"
    reason: str

    def to_dict(self) -> Record:
        return asdict(self)

    def __repr__(self) -> str:
        lines = {
            "paths": self._count_text(self.paths),
            "sequences": self._count_text(self.sequences),
            "memory": f"about {math.ceil(self.memory_bytes / 1e6):,} MB",
            "method": self.method,
            "reason": visible(self.reason),
        }
        return aligned([(list(lines), False), (list(lines.values()), False)])

    def _count_text(self, count: float | None) -> str:
        if count is None:
            return "not counted"
        (text,) = numbers([count])
        return text if self.counts_exact else f"at most {text}"


def estimate(
    graph: Minable,
    length: int | None = None,
    k: int | None = None,
    *,
    monitor: Monitor | None = None,
    **options: Unpack[MineKeywords],
) -> Estimate:
    """Return the numbers of paths and sequences, the memory needed, and the method that `mine` would use.

    Args:
        graph, length, k, monitor, options: As in `mine`, whose plan this reads.

    >>> size = tspmg.estimate(tspmg.datasets.paper_example(), length=2)
    >>> size.paths, size.sequences, size.method
    (2, 16, 'exact')
    """
    asked = MineOptions.parse({"length": length_of([graph], length), "k": k, **options})
    counting = asked.model_copy(update={"method": "exact", "weighting": "sequences"})
    memory = exact_bytes([graph], asked.length)
    try:
        check_memory([graph], counting, may_sample=True)
    except TooLargeError as refusal:
        if asked.method == "sample" and not isinstance(graph, GraphData) and stays_in_database(graph, asked):
            return Estimate(None, None, False, memory, "sample", "")
        return Estimate(None, None, False, memory, "refuse", str(refusal))
    run = Run([graph], counting, monitor)
    with run.working() as executor:
        (data,) = run.in_memory()
        plan = make_plan([data], asked)
        methods = [step.method for step in plan.steps]
        try:
            (evidence,) = run.count(executor)
        except NotCountableError as refusal:
            paths, sequences = _walks(data, asked.length)
            method = "sample" if "sample" in methods else "refuse"
            return Estimate(paths, sequences, False, memory, method, str(refusal))
        counter = evidence.counter
        if data.weighted:
            counter = counted(without_weights(data), counting, executor).counter
        paths = counter.carriers([]).count_paths(counter.sizes)
        sequences = counter.total
    reason = str(TspmgError(*plan.obstacle))
    if methods[0] == "exact" and "sample" in methods:
        reason = f"If the search would take over {plan.steps[0].budget:g} s on two cores, it samples."
    return Estimate(paths, sequences, True, memory, methods[0], reason)


def _walks(graph: GraphData, length: int) -> tuple[float, float]:
    """Return the number of walks, and of the sequences on them."""
    walks = walk_paths(without_weights(graph), length)
    sizes = graph.sizes(length)
    return walks.walks([np.sign(at) for at in sizes]), walks.walks(sizes)
