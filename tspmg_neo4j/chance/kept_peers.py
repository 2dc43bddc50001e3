"""The peers of a graph, kept between quick questions such as a user's clicks."""

import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

from tspmg_neo4j.chance.model import Peers
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.options.mining import MineOptions
from tspmg_neo4j.rows.evidence import Evidence

MOST_KEPT = 3  # for one graph: those of the lengths and rules that were asked for last

_kept: WeakKeyDictionary[GraphData, dict[Hashable, Peers]] = WeakKeyDictionary()
_lock = threading.Lock()


@contextmanager
def borrowed_peers(evidence: Evidence, options: MineOptions) -> Iterator[Peers]:
    """Yield the peers of an earlier question on the same sequences, or new ones.

    They fill caches as they are used, so they serve one question at a time, and are not kept after one that failed.
    """
    graph = None if evidence.sample else evidence.whole
    sequences = (options.length, options.weighting, options.rules, options.method == "baseline")
    with _lock:
        shelf = {} if graph is None else _kept.setdefault(graph, {})
        peers = shelf.pop(sequences, None)
    if peers is None:
        peers = Peers(evidence.counter, timed=bool(options.time_order))
    yield peers
    with _lock:
        shelf[sequences] = peers
        if len(shelf) > MOST_KEPT:
            del shelf[next(iter(shelf))]
