"""The definitions, followed to the letter in exact fractions. Only tiny graphs are within its reach."""

import itertools
import math
from collections import Counter
from dataclasses import replace
from datetime import date
from fractions import Fraction

import numpy as np
import pandas as pd

import tspmg_neo4j as tspmg
from tspmg_neo4j.graph.hierarchy import broadened


def graph_of(edges, transactions):
    """Return the product's graph for a list of edges and a dict from vertex to its lists of items."""
    rows = [(vertex, list(items)) for vertex, held in transactions.items() for items in held]
    return tspmg.Graph.from_frames(
        pd.DataFrame(list(map(tuple, edges)), columns=["source", "target"]),
        pd.DataFrame(rows, columns=["vertex", "items"]),
    )


def with_weights(graph, weights, prefixes=None):
    """Return the product's graph with the weights of `Naive`. A position's `prefixes` begin its vertices' names."""
    names = graph.names.to_pylist()
    prefixes = prefixes or [""] * (len(graph.edges) + 1)
    hops = []
    for hop, edges in enumerate(graph.edges):
        ends = zip(edges.sources, edges.targets, strict=True)
        own = [float(weights[hop][prefixes[hop] + names[u], prefixes[hop + 1] + names[v]]) for u, v in ends]
        hops.append(edges._replace(weights=np.array(own)))
    return replace(graph, edges=tuple(hops))


def with_parents(graph, parents):
    """Return the product's graph with broader items, from pairs of an item and a parent."""
    return broadened(graph, [child for child, _ in parents], [parent for _, parent in parents])


def path_weight(path, weights):
    """`weights` has a dict from edge to weight for each hop, or is `None`."""
    return math.prod(weights[hop][edge] for hop, edge in enumerate(itertools.pairwise(path))) if weights else 1


def subsets(items):
    items = sorted(set(items))
    return [subset for size in range(1, len(items) + 1) for subset in itertools.combinations(items, size)]


def size(pattern):
    return sum(map(len, pattern))


def contains(larger, smaller):
    return all(item in whole for part, whole in zip(smaller, larger, strict=True) for item in part)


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

    ancestors = None

    def __init__(self, edges, transactions, length, weighting="sequences", edge_weights=None):
        edges = {(source, target) for source, target in edges if transactions.get(target)}
        self.paths = [(vertex,) for vertex, held in transactions.items() if held]
        for _ in range(length):
            self.paths = [(*path, v) for path in self.paths for u, v in edges if u == path[-1] and v not in path]
        self.sequences = []
        for path in self.paths:
            choices = list(itertools.product(*(transactions[vertex] for vertex in path)))
            weight = Fraction(1, len(choices)) if weighting == "paths" else 1
            weight *= path_weight(path, edge_weights)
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

    def broadened(self, parents):
        """Return the truth when transactions also hold the ancestors of their items. `parents` are pairs."""

        def above(item):
            return {upper for child, parent in parents if child == item for upper in (parent, *above(parent))}

        truth = Naive.__new__(Naive)
        truth.ancestors = {item: above(item) for item, _ in parents}
        weights = Counter()
        for sequence, weight in self.weights.items():
            weights[tuple(map(truth.implied, sequence))] += weight
        truth._count(weights, self.length)
        return truth

    def implied(self, itemset):
        """Return the items and all their ancestors."""
        return frozenset(itemset).union(*((self.ancestors or {}).get(item, ()) for item in itemset))

    def unrelated(self, items):
        """Tell whether no item stands beside itself or its ancestor."""
        return not any(one in self.implied([other]) for one, other in itertools.permutations(items, 2))

    def _count(self, weights, length):
        self.weights = weights
        self.length = length
        self.total = sum(weights.values())
        self.supports = Counter()
        self._partial = {}
        for sequence, weight in self.weights.items():
            itemsets = [subsets(transaction) for transaction in sequence]
            if self.ancestors:
                itemsets = [list(filter(self.unrelated, some)) for some in itemsets]
            for pattern in itertools.product(*itemsets):
                self.supports[pattern] += weight

    def smaller(self, pattern):
        """Return the patterns that this one outgrows at a single position."""
        if not self.ancestors:
            # Whatever lies between two allowed patterns is allowed, so it is enough to look one item further.
            return smaller(pattern)
        return [
            (*pattern[:position], broader, *pattern[position + 1 :])
            for position, itemset in enumerate(pattern)
            for broader in subsets(self.implied(itemset))
            if broader != itemset
        ]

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

    def confidence(self, pattern):
        return self.frequency(pattern) / self.frequency(pattern, range(self.length))

    def carrying(self, pattern):
        """Return the weight of each path that carries the pattern."""
        weights = Counter()
        for path, sequence, weight in self.sequences:
            if contains(sequence, pattern):
                weights[path] += weight
        return weights

    def holds(self, pattern, positions=None):
        """Return for each sequence whether it holds the pattern's itemsets at `positions`."""
        positions = positions or range(self.length + 1)
        return [all(set(pattern[q]) <= sequence[q] for q in positions) for _, sequence, _ in self.sequences]

    def eligible(
        self, min_frequency=None, min_lift=None, min_confidence=None, closed=False, maximal=False, **constraints
    ):
        allowed = {pattern: support for pattern, support in self.supports.items() if meets(pattern, **constraints)}
        if constraints.get("distinct_items"):
            allowed = {pattern: support for pattern, support in allowed.items() if self.unrelated(sum(pattern, ()))}
        frequent = [pattern for pattern in allowed if self.frequency(pattern) >= Fraction(str(min_frequency or 0))]
        found = frequent
        if closed:
            outgrown = {p for q in allowed for p in self.smaller(q) if allowed.get(p) == allowed[q]}
            found = [p for p in found if p not in outgrown]
        if maximal:
            outgrown = {p for q in frequent for p in self.smaller(q)}
            found = [p for p in found if p not in outgrown]
        if min_lift:
            hops = [[position, position + 1] for position in range(self.length)]
            found = [p for p in found if all(self.lift(p, hop) >= Fraction(str(min_lift)) for hop in hops)]
        return [p for p in found if not min_confidence or self.confidence(p) >= Fraction(str(min_confidence))]

    def top(self, k=None, rank_by="frequency", **options):
        found = sorted(self.eligible(**options), key=lambda pattern: (-self.supports[pattern], size(pattern), pattern))
        if rank_by == "leverage":
            found = sorted((p for p in found if self.leverage(p) > 0), key=lambda pattern: -self.leverage(pattern))
        return found[: k or (None if options.get("min_frequency") else 100)]


class NaivePaths(Naive):
    """Each hop has its own edges, and each position its own transactions, which are (items, key, year)."""

    def __init__(
        self,
        hops,
        held,
        weighting="sequences",
        distinct_transactions=False,
        time_order=None,
        within=None,
        timed=(),
        edge_weights=None,
    ):
        """A transaction without a year is set aside at the positions `timed`, and everywhere under a `time_order`."""
        held = [
            {v: [t for t in own if t[2] is not None or not (time_order or q in timed)] for v, own in table.items()}
            for q, table in enumerate(held)
        ]
        self.paths = [(vertex,) for vertex, own in held[0].items() if own]
        for edges, table in zip(hops, held[1:], strict=True):
            self.paths = [
                (*p, v) for p in self.paths for u, v in set(edges) if u == p[-1] and v not in p and table.get(v)
            ]
        self.sequences, self.years, weights = [], [], Counter()
        for path in self.paths:
            choices = list(itertools.product(*(table[vertex] for table, vertex in zip(held, path, strict=True))))
            for choice in choices:
                items, keys, years = zip(*choice, strict=True)
                keys = [key for key in keys if key is not None]
                if distinct_transactions and len(set(keys)) < len(keys):
                    continue
                days = [date(year, 1, 1).toordinal() for year in years] if time_order else []
                steps = [(b - a) * (1 if time_order == "increasing" else -1) for a, b in itertools.pairwise(days)]
                if all(0 < step <= (int(within[:-1]) if within else math.inf) for step in steps):
                    weight = Fraction(1, len(choices)) if weighting == "paths" else 1
                    weight *= path_weight(path, edge_weights)
                    self.sequences.append((path, tuple(map(frozenset, items)), weight))
                    self.years.append(years)
                    weights[self.sequences[-1][1]] += weight
        self._count(weights, len(hops))

    def slope(self, pattern, at):
        """Return the slope by year."""
        weights = [weight for *_, weight in self.sequences]
        mean = Fraction(sum(w * years[at] for w, years in zip(weights, self.years, strict=True))) / self.total
        d, x = [years[at] - mean for years in self.years], self.holds(pattern)
        if not (spread := sum(w * one**2 for w, one in zip(weights, d, strict=True))):
            return 0
        return sum(w * one * holds for w, one, holds in zip(weights, d, x, strict=True)) / spread


def path_graph_of(hops, held, kinds):
    """Return the product's graph for the arguments of `NaivePaths`. Without `kinds`, the first hop and position repeat.

    A vertex is named by its kind and a number, of which the product is given only the number.
    """
    edges = [pd.DataFrame([(u[1:], v[1:]) for u, v in hop], columns=["source", "target"]) for hop in hops or [[]]]
    rows = [[(vertex[1:], *one) for vertex, own in table.items() for one in own] for table in held]
    tables = [pd.DataFrame(some, columns=["vertex", "items", "key", "year"]) for some in rows]
    options = {"transaction_key_column": "key", "time_column": "year"}
    if kinds is None:
        return tspmg.Graph.from_frames(edges[0], tables[0], **options)
    return tspmg.Graph.from_frames(edges, tables, positions={f"p{q}": kind for q, kind in enumerate(kinds)}, **options)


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
