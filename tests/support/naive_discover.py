"""`discover` with its default rules, from a list of all sequences, with dense matrices and no bins."""

import itertools
from collections import Counter

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_ndtr, logsumexp
from scipy.stats import rankdata

from tspmg_neo4j.graph.peers import peer_groups


def saddlepoint(scores, values, groups):
    parts = [[each[groups == g] - each[groups == g].mean() for each in (scores, values)] for g in np.unique(groups)]
    seen = sum(s @ v for s, v in parts)
    if seen <= 1e-9:
        return 0.0
    deviation = np.sqrt(sum((s @ s) * v.var() for s, v in parts))
    if seen < 2 * deviation:
        return seen / deviation  # far from any bar

    def negative_rate(tilt):
        tilt /= deviation
        levels = [(s, *np.unique(v, return_counts=True)) for s, v in parts]
        return sum(logsumexp(tilt * np.outer(s, v), b=n / len(s), axis=1).sum() for s, v, n in levels) - tilt * seen

    rate = -minimize_scalar(negative_rate, bounds=(0, 60), method="bounded", options={"xatol": 0.01}).fun
    return min(np.sqrt(2 * rate), seen / deviation)


class NaiveDiscovery:
    """`held` maps each vertex to its transactions, which are sets of items. No two vertices share one."""

    def __init__(self, edges, held, length):
        self.held, self.length = held, length
        self.paths = [(vertex,) for vertex in held]
        for _ in range(length):
            self.paths = [(*path, v) for path in self.paths for u, v in edges if u == path[-1] and v not in path]
        self.vertices = [sorted({path[q] for path in self.paths}) for q in range(length + 1)]
        on_paths = [own for vertex in {*itertools.chain(*self.vertices)} for own in held[vertex]]
        self.on_paths, self.counts = on_paths, Counter(itertools.chain(*on_paths))
        self.items = sorted(self.counts)
        self.values = [np.array([[self.share(v, item) for v in some] for item in self.items]) for some in self.vertices]
        self.groups = [self._groups(some) for some in self.vertices]
        self.hops = [self._hop(q) for q in range(length)]

    def share(self, vertex, item):
        return np.mean([item in own for own in self.held[vertex]])

    def _groups(self, vertices):
        rows = np.array([(unit, len(own)) for unit, vertex in enumerate(vertices) for own in self.held[vertex]])
        return peer_groups(rows[:, 0], rows[:, 1], None).groups

    def _hop(self, q):
        weights = np.zeros((len(self.vertices[q]), len(self.vertices[q + 1])))
        for path in self.paths:
            weights[self.vertices[q].index(path[q]), self.vertices[q + 1].index(path[q + 1])] += 1
        return weights

    def _mean_of_peers(self, q):
        """Return the matrix that gives each vertex its peers' mean, weighted by their paths."""
        degrees = self.hops[q].sum(axis=1) if q < self.length else self.hops[-1].sum(axis=0)
        peers = (self.groups[q][:, None] == self.groups[q]) * degrees
        return peers / peers.sum(axis=1, keepdims=True), degrees

    def pair_figures(self, q):
        """Return item × item → support, expected support and z."""
        (before, out_degrees), (after, in_degrees) = self._mean_of_peers(q), self._mean_of_peers(q + 1)
        first, second, hop = self.values[q], self.values[q + 1], self.hops[q]
        z = np.zeros((len(self.items),) * 2)
        forward, backward = first @ hop, second @ hop.T
        forward -= in_degrees * ((forward / in_degrees) @ after.T)
        backward -= out_degrees * ((backward / out_degrees) @ before.T)
        for a, b in np.ndindex(z.shape):
            ends = (forward[a], second[b], self.groups[q + 1]), (backward[b], first[a], self.groups[q])
            z[a, b] = min(saddlepoint(*end) for end in ends)
        return first @ hop @ second.T, first @ before.T @ hop @ after @ second.T, z

    def halves(self, one, other):
        together = sum(one in own and other in own for own in self.on_paths)
        rarer, commoner = sorted((self.counts[one], self.counts[other]))
        return together > rarer / 2 and together / rarer >= 3 * commoner / len(self.on_paths)

    def ties(self, supports, expected, z):
        by_rank = 1 / rankdata([-self.counts[item] for item in self.items])
        shares = (np.outer(by_rank, by_rank) / by_rank.sum() ** 2 + 1 / len(self.items) ** 2) / 2
        p = np.exp(log_ndtr(-z)) / shares
        families = {}
        for a, b in zip(*np.nonzero((supports >= 1.5 * expected) & (supports > 0)), strict=True):
            one, other = self.items[a], self.items[b]
            families.setdefault("alike" if a == b else self.halves(one, other), []).append((p[a, b], one, other))
        found = set()
        for family in map(sorted, families.values()):
            passing = [rank for rank, (own, _, _) in enumerate(family, 1) if own <= 0.05 * min(rank, 20)]
            found |= {(one, other) for _, one, other in family[: max(passing, default=0)]}
        return found

    def expected(self, pattern):
        flow = 1
        for q, item in enumerate(pattern):
            mean, degrees = self._mean_of_peers(q)
            flow = (mean @ (flow / degrees) if q else 1) * (mean @ self.values[q][self.items.index(item)])
            flow = flow @ self.hops[q] if q < self.length else flow @ degrees
        return flow

    def rows(self, ties):
        """Return the patterns, with their leverage and top share. `ties` has each hop's."""
        chains = [*ties[0]]
        for pairs in ties[1:]:
            chains = [(*chain, b) for chain in chains for a, b in pairs if a == chain[-1]]
        ranked = []
        for chain in chains:
            if len({*chain}) == len(chain) and not any(self.halves(*two) for two in itertools.combinations(chain, 2)):
                through = Counter()
                for path in self.paths:
                    through.update(dict.fromkeys(path, np.prod(list(map(self.share, path, chain)))))
                support = through.total() / len(chain)
                excess = support - self.expected(chain)
                if excess > 1e-9 and max(through.values()) <= 0.6 * support:
                    ranked.append((-round(excess, 8), chain, max(through.values()) / support))
        rows, uses = {}, Counter()
        for negative, chain, top_share in sorted(ranked):
            if chain[::-1] not in rows and all(uses[item] < 2 for item in chain):
                rows[chain] = (-negative / len(self.paths), top_share)
                uses.update(chain)
        return rows
