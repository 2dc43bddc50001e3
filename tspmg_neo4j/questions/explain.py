"""Where a pattern's support comes from."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Unpack

from tspmg_neo4j.answers import Pattern, Record, pattern_text
from tspmg_neo4j.graph.codec import to_lists
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.keywords import ExplainKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.tracing import ExplainOptions
from tspmg_neo4j.planning.sources import Minable
from tspmg_neo4j.report.table import aligned
from tspmg_neo4j.report.wording import counted, lifts, numbers, percents, visible
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.patterns import NamedPattern, one_pattern
from tspmg_neo4j.rows.shares import shares_of, top_vertices
from tspmg_neo4j.runtime.arrays import Floats, Ids
from tspmg_neo4j.tracing.opening import Tracing

_HITS = 50_000  # walks behind an estimated explanation


@dataclass(frozen=True, repr=False)
class Explanation:
    """The figures of one pattern. Unless `exact`, they are estimates. Vertices are named by the user's own key."""

    pattern: Pattern
    support: int | float
    frequency: float
    low: float  # with `high`, the frequency's 95% interval
    high: float
    paths: int | None  # distinct paths that carry the pattern
    vertices: tuple[Record, ...]  # vertex, the share of the support that passes through it, and its usual position
    examples: tuple[Record, ...]  # path, and at each of its vertices one of the transactions that match
    weighting: str
    exact: bool
    positions: tuple[str, ...] = ()
    random_seed: int | None = None
    lift: float | None = None  # with `confidence`, as in a row of `support`
    confidence: float | None = None

    def to_dict(self) -> Record:
        return asdict(self)

    def __repr__(self) -> str:
        parts = [self._figures_text()]
        if self.vertices:
            parts.append(self._vertices_text())
        for number, example in enumerate(self.examples, 1):
            parts.append(f"Example {number}\n{_example_text(example)}")
        return "\n\n".join(parts)

    def _figures_text(self) -> str:
        (support,) = numbers([self.support])
        frequency, low, high = percents([self.frequency, self.low, self.high])
        on_paths = "" if self.paths is None else f", on {counted(self.paths, 'path')}"
        lines = [visible(pattern_text(self.pattern)), f"Support {support}, frequency {frequency}{on_paths}."]
        if len(self.pattern) > 1 and self.lift is not None and self.confidence is not None:
            lines.append(f"Lift {lifts([self.lift])[0]}, confidence {percents([self.confidence])[0]}.")
        unit = "path" if self.weighting == "paths" else "sequence"
        lines.append(f'Every {unit} counts once (weighting "{self.weighting}").')
        if not self.exact:
            lines.append(f"All figures are estimates: the frequency is {low} to {high} at 95%.")
        return "\n".join(lines)

    def _vertices_text(self) -> str:
        position_names = self.positions or [str(position) for position in range(len(self.pattern))]
        shares = percents([row["share"] for row in self.vertices])
        positions = [visible(position_names[row["position"]]) for row in self.vertices]
        names = [visible(row["vertex"]) for row in self.vertices]
        return aligned([(["share", *shares], True), (["position", *positions], True), (["vertex", *names], False)])


def _example_text(example: Record) -> str:
    first, *rest = example["path"]
    steps = [f"  {visible(first)}", *(f"→ {visible(name)}" for name in rest)]
    held = [visible(pattern_text((transaction,))) for transaction in example["transactions"]]
    return aligned([(steps, False), (held, False)])


def explain(
    graph: Minable,
    pattern: NamedPattern | Result,
    *,
    monitor: Monitor | None = None,
    **options: Unpack[ExplainKeywords],
) -> Explanation:
    """Return how many paths carry `pattern`, the vertices that contribute most, and example paths.

    Args:
        graph, monitor: As in `mine`.
        pattern: A sequence of itemsets. Or a result, whose row of that `rank` is taken, with its weighting and rules.
        options: Those of `ExplainOptions`.

    >>> found = tspmg.explain(tspmg.datasets.paper_example(), ["i1", "i2"])
    >>> found.support, found.paths, found.vertices[0]["vertex"]
    (4, 2, 'v2')
    """
    result = explain_as_result(graph, pattern, monitor=monitor, **options)
    row: Record = dict(result.rows[0])
    return Explanation(
        pattern=row["pattern"],
        support=row["support"],
        frequency=row["frequency"],
        low=row["low"],
        high=row["high"],
        paths=row["paths"],
        vertices=row["vertices"],
        examples=row["examples"],
        weighting=result.options["weighting"],
        exact=result.exact,
        positions=result.positions,
        random_seed=result.random_seed,
        lift=row["lift"],
        confidence=row["confidence"],
    )


def explain_as_result(
    graph: Minable,
    pattern: NamedPattern | Result,
    *,
    monitor: Monitor | None = None,
    **options: Unpack[ExplainKeywords],
) -> Result:
    """Return the pattern's row of `support`, with the further columns `paths`, `vertices` and `examples`."""
    named, asked = one_pattern(pattern, ExplainOptions, options)
    tracing = Tracing(graph, [named], pattern, asked, monitor)
    with tracing.or_estimated(_HITS) as tracer:
        tracer.require_items()
        table = replace(tracer.table(), applied=tracing.applied)
        weights = tracer.vertex_weights(named)
        table.columns["paths"] = [tracer.count_paths(named)]
        table.columns["vertices"] = [_main_vertices(tracer.graph, weights, asked.top)]
        table.columns["examples"] = [_examples(tracer.graph, tracer.examples(named, weights, asked.examples))]
        return tracer.result(table)


def _main_vertices(graph: GraphData, weights: Floats, most: int) -> tuple[Record, ...]:
    shares = shares_of(weights)
    found = []
    for vertex in top_vertices(shares, graph.identities, most):
        position = int(weights[:, vertex].argmax())
        found.append({"vertex": graph.names[vertex].as_py(), "position": position, "share": float(shares[vertex])})
    return tuple(found)


def _examples(graph: GraphData, sequences: Sequence[Ids]) -> tuple[Record, ...]:
    found = []
    for sequence in sequences:
        path = graph.names.take(graph.owners[sequence]).to_pylist()
        transactions = to_lists(graph.transactions.take(sequence)).to_pylist()
        found.append({"path": tuple(path), "transactions": tuple(map(tuple, transactions))})
    return tuple(found)
