"""Brings a question's graphs into memory, and cuts them to the times that it looks at."""

from collections.abc import Sequence

from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.periods import position_of
from tspmg_neo4j.graph.windows import in_time
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.mining import MineOptions
from tspmg_neo4j.planning.plan import exact_bytes, shortage, too_large_to_read
from tspmg_neo4j.planning.sources import Minable, StoredGraph


def check_memory(graphs: Sequence[Minable], options: MineOptions, may_sample: bool) -> None:
    """Refuse views that would not fit the memory. If the question `may_sample`, the refusal can suggest that."""
    stored = [graph for graph in graphs if not isinstance(graph, GraphData)]
    views = [view for view in stored if not stays_in_database(view, options)]
    if not views:
        return
    if options.method == "sample":
        short = shortage("Reading this view", exact_bytes(views, options.length))
    else:
        short = shortage("An exact answer", exact_bytes(graphs, options.length))
    if short:
        raise too_large_to_read(short, may_sample and all(_can_stay(view, options) for view in views))


def read(graph: Minable, options: MineOptions, monitor: Monitor) -> Minable:
    """Return a graph in memory, or the view itself if it is to be sampled where it is."""
    if isinstance(graph, GraphData) or stays_in_database(graph, options):
        return graph
    return graph.project(monitor)


def cut(graph: Minable, options: MineOptions, timed_at: int | None) -> Minable:
    """Return a graph without the transactions that lie outside its spans of time, or lack a time that is needed.

    One is needed where the options say so, and also at the position `timed_at` if the graph has any times.
    """
    if not isinstance(graph, GraphData):
        return graph
    timed = [position_of(at, graph.positions, options.length) for at in options.timed_positions()]
    if timed_at is not None and graph.transactions.times is not None:
        timed.append(timed_at)
    return in_time(graph, options.length, timed)


def _can_stay(view: StoredGraph, options: MineOptions) -> bool:
    return view.samples_in_place and not options.timed_positions()


def stays_in_database(view: StoredGraph, options: MineOptions) -> bool:
    """Tell whether a view is sampled where it is, and so never read whole."""
    return options.method == "sample" and _can_stay(view, options)
