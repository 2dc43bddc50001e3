"""Where a pattern's support comes from."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Unpack

import numpy as np

from tspmg_neo4j.answers import Pattern, Record, Rules, pattern_text
from tspmg_neo4j.counting.counters import NotCountableError
from tspmg_neo4j.graph.codec import to_lists
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.keywords import ExplainKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.tracing import ExplainOptions
from tspmg_neo4j.planning.run import Run
from tspmg_neo4j.planning.sources import Minable, check_items, length_of
from tspmg_neo4j.report.table import aligned
from tspmg_neo4j.report.wording import counted, numbers, percents, visible
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.builder import RowBuilder
from tspmg_neo4j.rows.evidence import Evidence
from tspmg_neo4j.rows.patterns import NamedPattern, one_pattern
from tspmg_neo4j.rows.shares import shares_of, top_vertices
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids
from tspmg_neo4j.tracing.estimator import Estimator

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

    def to_dict(self) -> Record:
        return asdict(self)

    def __repr__(self) -> str:
        [support], (frequency, low, high) = numbers([self.support]), percents([self.frequency, self.low, self.high])
        on = "" if self.paths is None else f", on {counted(self.paths, 'path')}"
        unit = "path" if self.weighting == "paths" else "sequence"
        lines = [visible(pattern_text(self.pattern)), f"Support {support}, frequency {frequency}{on}."]
        lines += [f'Every {unit} counts once (weighting "{self.weighting}").']
        lines += [f"All figures are estimates: the frequency is {low} to {high} at 95%."] * (not self.exact)
        parts = ["\n".join(lines)]
        if self.vertices:
            shares = ["share", *percents([row["share"] for row in self.vertices])]
            at = [
                visible(self.positions[row["position"]]) if self.positions else str(row["position"])
                for row in self.vertices
            ]
            names = ["vertex", *(visible(row["vertex"]) for row in self.vertices)]
            parts.append(aligned([(shares, True), (["position", *at], True), (names, False)]))
        for number, example in enumerate(self.examples, 1):
            steps = [f"{'→' if position else ' '} {visible(name)}" for position, name in enumerate(example["path"])]
            held = [visible(pattern_text((transaction,))) for transaction in example["transactions"]]
            parts.append(f"Example {number}\n{aligned([(steps, False), (held, False)])}")
        return "\n\n".join(parts)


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
    named, asked = one_pattern(pattern, ExplainOptions, options)
    run = Run([graph], asked, monitor, length=length_of([graph], len(named) - 1), method="exact")
    with run.working() as executor:
        (data,) = run.in_memory()
        check_items([name for itemset in named for name in itemset], [data], [data.transactions.items])
        try:
            (evidence,) = run.count(executor)
        except NotCountableError:
            return _estimated(run, Estimator(run, executor, [named]), named, asked)
        return _counted(evidence, data, named, asked)


def _counted(evidence: Evidence, graph: GraphData, pattern: Pattern, asked: ExplainOptions) -> Explanation:
    counter, builder = evidence.counter, RowBuilder(evidence)
    (itemsets,), (support,) = (
        builder.itemsets([pattern]),
        counter.arithmetic.comparable(builder.supports(builder.numbered([pattern]))).tolist(),
    )
    carriers, frequency = counter.carriers(itemsets), support / (counter.total or 1)
    counts = carriers.counts(itemsets)
    weights = carriers.weights(counts, len(graph.names))
    # Take a path through each of the main vertices, and then any others.
    found: dict[tuple[int, ...], None] = {}
    for vertex in [*top_vertices(shares_of(weights), graph.identities, asked.examples), None]:
        allowed = weights > 0
        if vertex is not None:
            allowed[weights[:, vertex].argmax()] = np.arange(len(graph.names)) == vertex
        paths = carriers.paths(counts, 2 * asked.examples, list(allowed))[0]
        fresh = [path for path in map(tuple, paths.T.tolist()) if path not in found]
        found.update(dict.fromkeys(fresh if vertex is None else fresh[:1]))
    holding = [carriers.holding.transactions(*at) for at in enumerate(itemsets)]
    sequences = [_matching(graph, path, holding, asked.rules) for path in list(found)[: asked.examples]]
    figures = support, frequency, frequency, frequency, carriers.count_paths(counts)
    return Explanation(
        pattern, *figures, *_evidence(graph, weights, sequences, asked), asked.weighting, True, graph.positions
    )


def _estimated(run: Run, estimator: Estimator, pattern: Pattern, asked: ExplainOptions) -> Explanation:
    graph, share = estimator.graph, estimator.share(pattern, _HITS)
    weights = np.array([np.bincount(at, minlength=len(graph.names)) for at in share.paths], float)
    paths = (
        None
        if graph.transactions.bound_by(run.options.rules)
        else round(estimator.share(pattern, of_paths=True).weight)
    )
    firsts = np.unique(share.paths, axis=1, return_index=True)[1]
    heaviest = firsts[np.argsort(-weights.sum(axis=0)[share.paths[:, firsts]].max(axis=0, initial=0), kind="stable")]
    found = _evidence(graph, weights, list(share.sequences[:, heaviest[: asked.examples]].T), asked)
    figures = share.weight, *estimator.frequency(share), paths
    return Explanation(pattern, *figures, *found, asked.weighting, False, graph.positions, run.seed)


def _matching(graph: GraphData, path: Sequence[int], holding: Sequence[Array], rules: Rules) -> Ids:
    """Return a sequence on a path that carries the pattern and keeps the rules."""
    held = zip(path, holding, graph.held(len(path) - 1), strict=True)
    choices = [found[slice(*np.searchsorted(found, offsets[v : v + 2]))] for v, found, offsets in held]

    def completions(prefix: list[int]) -> Iterator[list[int]]:
        if len(prefix) == len(choices):
            yield prefix
            return
        longer = np.array([[*prefix, choice] for choice in choices[len(prefix)]]).T
        for sequence in longer.T[graph.transactions.allowed(rules, longer)].tolist():
            yield from completions(sequence)

    return np.array(next(completions([])), np.int32)


def _evidence(graph: GraphData, weights: Floats, sequences: Sequence[Ids], asked: ExplainOptions) -> tuple[Any, Any]:
    """Return the `vertices` and the `examples` of an explanation."""
    shares = shares_of(weights)
    vertices = (
        {"vertex": graph.names[v].as_py(), "position": int(weights[:, v].argmax()), "share": float(shares[v])}
        for v in top_vertices(shares, graph.identities, asked.top)
    )
    examples = (
        {
            "path": tuple(graph.names.take(graph.owners[sequence]).to_pylist()),
            "transactions": tuple(map(tuple, to_lists(graph.transactions.take(sequence)).to_pylist())),
        }
        for sequence in sequences
    )
    return tuple(vertices), tuple(examples)
