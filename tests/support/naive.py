"""The definitions, followed to the letter in exact fractions. Only tiny graphs are within its reach."""

import itertools
import math
from collections import Counter
from fractions import Fraction

import pandas as pd

import tspmg_neo4j as tspmg


def graph_of(edges, transactions):
    """Return the product's graph for a list of edges and a dict from vertex to its lists of items."""
    rows = [(vertex, list(items)) for vertex, held in transactions.items() for items in held]
    return tspmg.Graph.from_frames(
        pd.DataFrame(list(map(tuple, edges)), columns=["source", "target"]),
        pd.DataFrame(rows, columns=["vertex", "items"]),
    )


def subsets(items):
    items = sorted(set(items))
    return [subset for size in range(1, len(items) + 1) for subset in itertools.combinations(items, size)]


def size(pattern):
    return sum(map(len, pattern))


def contains(larger, smaller):
    return all(set(part) <= set(whole) for part, whole in zip(smaller, larger, strict=True))


def smaller(pattern):
    """Yield the patterns with one item less."""
    for q, itemset in enumerate(pattern):
        for at in range(len(itemset)):
            yield (*pattern[:q], itemset[:at] + itemset[at + 1 :], *pattern[q + 1 :])


def meets(
    pattern, include_items=(), exclude_items=(), starts_with=(), ends_with=(), max_items=None, distinct_items=False
):
    items = [item for itemset in pattern for item in itemset]
    return (
        set(include_items) <= set(items)
        and not set(exclude_items) & set(items)
        and set(starts_with) <= set(pattern[0])
        and set(ends_with) <= set(pattern[-1])
        and max(map(len, pattern)) <= (max_items or math.inf)
        and not (distinct_items and len(set(items)) < len(items))
    )


class Naive:
    """Every simple path, every sequence on it, and every pattern in that."""

    def __init__(self, edges, transactions, length, weighting="sequences"):
        edges = {(source, target) for source, target in edges if transactions.get(target)}
        self.paths = [(vertex,) for vertex, held in transactions.items() if held]
        for _ in range(length):
            self.paths = [(*path, v) for path in self.paths for u, v in edges if u == path[-1] and v not in path]
        self.sequences = []
        for path in self.paths:
            choices = list(itertools.product(*(transactions[vertex] for vertex in path)))
            weight = Fraction(1, len(choices)) if weighting == "paths" else 1
            self.sequences += [(path, tuple(map(frozenset, sequence)), weight) for sequence in choices]
        weights = Counter()
        for _, sequence, weight in self.sequences:
            weights[sequence] += weight
        self._count(weights, length)

    @classmethod
    def of_sequences(cls, weights, length):
        """Start from a dict of sequences, each a tuple of sets, to their weights."""
        truth = cls.__new__(cls)
        truth._count(weights, length)
        return truth

    def _count(self, weights, length):
        self.weights, self.length, self.total = weights, length, sum(weights.values())
        self.supports, self._partial = Counter(), {}
        for sequence, weight in self.weights.items():
            for pattern in itertools.product(*map(subsets, sequence)):
                self.supports[pattern] += weight

    def frequency(self, pattern, positions=None):
        """Return the frequency of the pattern's itemsets at `positions`, whatever stands elsewhere."""
        if positions is None:
            return Fraction(self.supports[pattern]) / self.total
        part = tuple(itemset if position in positions else () for position, itemset in enumerate(pattern))
        if part not in self._partial:
            self._partial[part] = sum(weight for sequence, weight in self.weights.items() if contains(sequence, part))
        return Fraction(self._partial[part]) / self.total

    def expected(self, pattern, positions=None):
        return math.prod(self.frequency(pattern, [position]) for position in positions or range(len(pattern)))

    def leverage(self, pattern):
        return self.frequency(pattern) - self.expected(pattern)

    def lift(self, pattern, positions=None):
        return self.frequency(pattern, positions) / self.expected(pattern, positions)

    def eligible(self, min_frequency=None, min_lift=None, closed=False, maximal=False, **constraints):
        allowed = {pattern: support for pattern, support in self.supports.items() if meets(pattern, **constraints)}
        frequent = [pattern for pattern in allowed if self.frequency(pattern) >= Fraction(str(min_frequency or 0))]
        found = frequent
        # Whatever lies between two allowed patterns is allowed, so it is enough to look one item further.
        if closed:
            outgrown = {p for q in allowed for p in smaller(q) if allowed.get(p) == allowed[q]}
            found = [p for p in found if p not in outgrown]
        if maximal:
            outgrown = {p for q in frequent for p in smaller(q)}
            found = [p for p in found if p not in outgrown]
        if min_lift:
            hops = [[position, position + 1] for position in range(self.length)]
            found = [p for p in found if all(self.lift(p, hop) >= Fraction(str(min_lift)) for hop in hops)]
        return found

    def top(self, k=None, rank_by="frequency", **options):
        found = sorted(self.eligible(**options), key=lambda pattern: (-self.supports[pattern], size(pattern), pattern))
        if rank_by == "leverage":
            found = sorted((p for p in found if self.leverage(p) > 0), key=lambda pattern: -self.leverage(pattern))
        return found[: k or (None if options.get("min_frequency") else 100)]


def changes(before, after, k=None, **options):
    """Return the largest differences in frequency, as pairs of a pattern and its rise."""
    found = [
        (-(commoner.frequency(p) - rarer.frequency(p)), -commoner.frequency(p), size(p), p)
        for commoner, rarer in ((after, before), (before, after))
        for p in commoner.eligible(**options)
        if commoner.frequency(p) > rarer.frequency(p)
    ]
    top = sorted(found)[: k or (None if options.get("min_frequency") else 100)]
    return [(p, after.frequency(p) - before.frequency(p)) for *_, p in top]
