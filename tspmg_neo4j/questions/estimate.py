"""The size of a job, before mining it."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from tspmg_neo4j.counting.counters import NotCountableError, count_walks, exact_counter, walk_routes
from tspmg_neo4j.graph.graph import Graph
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options import AUTO_TIME_LIMIT, MineOptions
from tspmg_neo4j.pipeline import Minable, Run
from tspmg_neo4j.warmup import compile_kernels


@dataclass(frozen=True, repr=False)
class Estimate:
    """What `mine` would face. The counts are `None` for a view that is too large to read."""

    paths: int | float | None
    sequences: int | float | None
    counts_exact: bool  # else they count walks too, so they are upper bounds
    memory_bytes: int  # for an exact answer, roughly
    method: str
    reason: str

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        from tspmg_neo4j.report.table import estimate_text

        return estimate_text(self)


def estimate(
    graph: Minable, length: int, k: int | None = None, *, monitor: Monitor | None = None, **options: Any
) -> Estimate:
    """Return the numbers of paths and sequences, the memory needed, and the method that `mine` would use."""
    asked = MineOptions.parse({"length": length, "k": k, **options})
    run = Run([graph], asked, monitor)
    memory, obstacle = run.memory_needed(), run.memory_obstacle()
    counts: tuple[Any, Any, bool] = None, None, False
    if not obstacle or isinstance(graph, Graph):
        compile_kernels(run.monitor)
        graph = run.in_memory(0)
        once = np.ones_like(graph.sizes)
        with run.crew() as crew, run.monitor.stage("index"):
            try:
                counter = exact_counter(graph, length, "sequences", crew)
                counts = counter.routes.count_paths([once] * (length + 1)), counter.total, True
            except NotCountableError as refusal:
                walks, obstacle = walk_routes(graph, length), str(refusal)
                counts = count_walks(walks, once), count_walks(walks, graph.sizes), False
    if asked.method != "auto":
        return Estimate(*counts, memory, asked.method, obstacle)
    if obstacle:
        return Estimate(*counts, memory, "sample", obstacle)
    limit = asked.time_limit or AUTO_TIME_LIMIT
    return Estimate(*counts, memory, "exact", f"It fits the memory. If the search needs over {limit:g} s, it samples.")
