"""The paper's measures of how close a sampled ranking is to the true one (Equations 7 to 9)."""

from collections.abc import Iterable, Mapping
from statistics import fmean

from tspmg_neo4j.answers import Pattern, pattern_text
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.patterns import several_patterns

Patterns = Result | Iterable[Pattern]  # best first
Frequencies = Result | Mapping[Pattern, float]


def mean_estimation_error(truth: Frequencies, estimate: Frequencies, k: int | None = None) -> float:
    """Equation 7: the mean of |f − f̂| over the true top `k`, by default all of `truth`.

    `estimate` must hold each of those patterns, so mine it with a larger k and enough samples.
    """
    true = _frequencies(truth)
    estimated = _frequencies(estimate)
    top = _top(true, k)
    for pattern in top:
        if pattern not in estimated:
            raise TspmgError(f"The estimate has no frequency for {pattern_text(pattern)}. Raise its k, or its samples.")
    return fmean(abs(true[pattern] - estimated[pattern]) for pattern in top)


def average_precision(truth: Patterns, estimate: Patterns, k: int | None = None) -> float:
    """Equation 8: the precision of `estimate` at each of its rows in the true top `k`, summed and divided by `k`."""
    top = set(_top(truth, k))
    ranks = [rank for rank, pattern in enumerate(_patterns(estimate), 1) if pattern in top]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / len(top)


def ranking_similarity(truth: Patterns, estimate: Patterns, k: int | None = None) -> float:
    """Equation 9: the share of the true top `k` that is in the estimated top `k`."""
    top = _top(truth, k)
    estimated_top = _patterns(estimate)[: len(top)]
    return len(set(top) & set(estimated_top)) / len(top)


def _frequencies(given: Frequencies) -> Mapping[Pattern, float]:
    if not isinstance(given, Result):
        return given
    patterns, _ = several_patterns(given)
    return {pattern: row["frequency"] for pattern, row in zip(patterns, given.rows, strict=True)}


def _patterns(ranking: Patterns) -> list[Pattern]:
    return list(_frequencies(ranking) if isinstance(ranking, Result) else ranking)


def _top(truth: Patterns, k: int | None) -> list[Pattern]:
    patterns = _patterns(truth)
    if not patterns:
        raise TspmgError("The true ranking is empty, so there is nothing to measure against.")
    if k is not None and not 1 <= k <= len(patterns):
        raise TspmgError(f"k={k} is not allowed: the true ranking has rows 1 to {len(patterns):,}.")
    return patterns[:k]
