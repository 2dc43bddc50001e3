"""Opens the tracer that suits a graph: exact where its paths can be counted, and estimating elsewhere."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tspmg_neo4j.answers import Answer, Pattern, Record
from tspmg_neo4j.counting.counters import NotCountableError
from tspmg_neo4j.graph.periods import position_of
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.mining import SequenceOptions
from tspmg_neo4j.planning.run import Run
from tspmg_neo4j.planning.sources import Minable, length_of
from tspmg_neo4j.tracing.counting_tracer import CountingTracer
from tspmg_neo4j.tracing.sampling_tracer import ROW_HITS, SamplingTracer
from tspmg_neo4j.tracing.tracer import Tracer


class Tracing:
    """A wish to trace some patterns. `given` is what the caller passed: if a result, its rows' sequences count."""

    def __init__(
        self,
        graph: Minable,
        patterns: Sequence[Pattern],
        given: object,
        asked: SequenceOptions,
        monitor: Monitor | None,
    ) -> None:
        self._patterns = patterns
        self._timed_at = None
        if isinstance(given, Answer):
            length = given.length
            self._timed_at = _timed_position(given)
        else:
            length = len(patterns[0]) - 1
        length_of([graph], length)
        self._run = Run([graph], asked, monitor, timed_at=self._timed_at, length=length, method="exact")

    @property
    def applied(self) -> Record:
        """What a result of these patterns records among its options."""
        applied: Record = {"named": True}  # its rows are not a ranking
        if self._timed_at is not None:
            applied["timed_at"] = self._timed_at
        return applied

    @contextmanager
    def exactly(self) -> Iterator[CountingTracer]:
        """Read the graph and yield its tracer, or refuse if its paths cannot be counted."""
        with self._run.working() as executor:
            yield CountingTracer(self._run, executor, self._patterns)

    @contextmanager
    def or_estimated(self, hits: int = ROW_HITS) -> Iterator[Tracer]:
        """Read the graph and yield its tracer. An estimate rests on `hits` walks for each pattern."""
        with self._run.working() as executor:
            tracer: Tracer
            try:
                tracer = CountingTracer(self._run, executor, self._patterns)
            except NotCountableError as refusal:
                tracer = SamplingTracer(self._run, executor, self._patterns, list(refusal.args), hits)
            yield tracer


def _timed_position(result: Answer) -> int | None:
    """A trend counts only the sequences that have a period. So does a result that was traced from one."""
    if result.question == "trend":
        return position_of(result.options["at"], result.positions, result.length)
    return result.options.get("timed_at")
