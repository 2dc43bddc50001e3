"""The size of a job, before mining it."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Unpack

import numpy as np

from tspmg_neo4j.answers import Record
from tspmg_neo4j.counting.counters import NotCountableError, walk_paths
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.keywords import MineKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.mining import MineOptions
from tspmg_neo4j.planning.plan import make_plan, too_large_to_read
from tspmg_neo4j.planning.run import Run
from tspmg_neo4j.planning.sources import Minable, StoredGraph, length_of
from tspmg_neo4j.report.table import aligned
from tspmg_neo4j.report.wording import numbers, visible


@dataclass(frozen=True, repr=False)
class Estimate:
    """What `mine` would face. The counts are `None` for a view that is too large to read."""

    paths: int | float | None
    sequences: int | float | None
    counts_exact: bool  # else they count walks too, so they are upper bounds
    memory_bytes: int  # for an exact answer, roughly
    method: str  # the first that `mine` would try, or "refuse"
    reason: str

    def to_dict(self) -> Record:
        return asdict(self)

    def __repr__(self) -> str:
        at_most = "" if self.counts_exact else "at most "
        sizes = ["not counted" if n is None else at_most + numbers([n])[0] for n in (self.paths, self.sequences)]
        values = [*sizes, f"about {math.ceil(self.memory_bytes / 1e6):,} MB", self.method, visible(self.reason)]
        return aligned([(["paths", "sequences", "memory", "method", "reason"], False), (values, False)])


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
    run = Run([graph], asked.model_copy(update={"method": "exact", "weighting": "sequences"}), monitor)
    plan, memory = make_plan([graph], asked), run.plan.memory_bytes
    methods, reason = [step.method for step in plan.steps], str(TspmgError(*plan.obstacle))
    if not run.plan.steps:
        refusal = too_large_to_read(run.plan.obstacle, isinstance(graph, StoredGraph) and graph.samples_in_place)
        return Estimate(None, None, False, memory, (methods or ["refuse"])[0], "" if methods else str(refusal))
    with run.working() as executor:
        try:
            counter = run.count(executor)[0].counter
            counts: tuple[Any, Any, bool] = counter.carriers([]).count_paths(counter.sizes), counter.total, True
        except NotCountableError as refusal:
            (data,), reason = run.in_memory(), str(refusal)
            walks, sizes = walk_paths(data, asked.length), data.sizes(asked.length)
            counts = walks.walks([np.sign(at) for at in sizes]), walks.walks(sizes), False
            methods = [method for method in methods if method == "sample"] or ["refuse"]
    if methods[0] == "exact" and "sample" in methods:
        reason = f"If the search would take over {plan.steps[0].budget:g} s on two cores, it samples."
    return Estimate(*counts, memory, methods[0], reason)
