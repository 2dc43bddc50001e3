"""Tiny graphs with cycles and hubs, and options, for the property-based tests. All of them shrink."""

import itertools
from fractions import Fraction

from hypothesis import strategies as st

ITEMS = "abcd"

lengths = st.sampled_from([0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 5])
weightings = st.sampled_from(["sequences", "sequences", "paths"])


def itemsets(most, items=ITEMS, least=1):
    return st.lists(st.sampled_from(items), min_size=least, max_size=most, unique=True)


def holdings(length):
    """The transactions of a vertex. Longer paths get less to hold, which keeps the naive reference quick."""
    most_items, most_held = (4, 4, 3, 2, 2, 2)[length], (4, 3, 3, 2, 2, 1)[length]
    transaction = st.one_of(*[itemsets(most_items)] * 2, itemsets(most_items, least=0))
    return st.lists(transaction, min_size=1, max_size=most_held)


@st.composite
def edge_sets(draw, sources, targets, sparse=False):
    pairs = [(u, v) for u in sources for v in targets]
    chosen = st.sampled_from([False, True] if sparse else draw(st.sampled_from([[False, True], [False, True, True]])))
    return [pair for pair, taken in zip(pairs, draw(st.tuples(*[chosen] * len(pairs))), strict=True) if taken]


@st.composite
def graphs(draw, length):
    """Draw edges and transactions. Some graphs have a hub, with dozens of leaves or of transactions."""
    vertices = [f"v{number}" for number in range(draw(st.integers(length + 1, max(6, length + 2))))]
    edges, shape = (
        draw(edge_sets(vertices, vertices, length > 3)),
        draw(st.sampled_from(["any", "hub", "any", "acyclic", "mutual"])),
    )
    transactions = {vertex: draw(holdings(length)) for vertex in vertices}
    if shape == "acyclic":
        edges = [tuple(sorted(edge)) for edge in edges]
    elif shape == "mutual" and length < 4:
        edges += [(v, u) for u, v in edges]
    elif shape == "hub":
        held = draw(st.lists(itemsets(2), min_size=1, max_size=3))
        for leaf in range(draw(st.integers(3, 40 if length < 3 else 12))):
            transactions[f"leaf{leaf}"] = [held[leaf % len(held)]]
            edges += [("v0", f"leaf{leaf}"), (f"leaf{leaf}", "v0")][: 2 - (leaf % 5 == 4)]
        transactions["v0"] += [[]] * draw(st.integers(0, 20 if length < 2 else 3))
    transactions["alone"] = [[item] for item in ITEMS]  # so that no option names an unknown item
    return edges, transactions


@st.composite
def path_graphs(draw, length):
    """Draw the hops, the positions' transactions with keys and years, and their kinds, or `None` if they all repeat."""
    kinds = draw(st.none() | st.lists(st.sampled_from("UUQ"), min_size=length + 1, max_size=length + 1))
    keys, years = st.none() | st.integers(0, 3), st.sampled_from([2020, 2021, 2022, 2023, 2025, None])
    transactions = st.lists(
        st.tuples(itemsets(3 if length < 3 else 2), keys, years), min_size=1, max_size=(0, 5, 3, 2, 2)[length]
    )
    vertices = [[f"{kind}{number}" for number in range(max(4, length + 1))] for kind in kinds or "U" * (length + 1)]
    hops = [draw(edge_sets(*ends)) for ends in itertools.pairwise(vertices[: None if kinds else 2])]
    held = [
        {vertex: draw(transactions) for vertex in some[draw(st.integers(0, 1)) :]}
        for some in vertices[: None if kinds else 1]
    ]
    for table, some in zip(held, vertices, strict=False):
        table[f"{some[0][0]}9"] = [([item], None, 2020) for item in ITEMS]  # so that no option names an unknown item
    for hop, (sources, targets) in zip(hops, itertools.pairwise(vertices), strict=False):
        hop.append((sources[1], targets[2]))  # so that no hop is empty
    return (hops, held, kinds) if kinds else (hops * length, held * (length + 1), None)


# Small whole numbers, ones whose products pass 2^53 and 2^63, fractions, and fractions that differ widely.
WEIGHTS = [
    [1, 2, 3, 40],
    [1, 3, 1_000_003, 30_000_001],
    [Fraction(1, 10), Fraction(7, 10), 1, Fraction(13, 3)],
    [Fraction(1, 1000), Fraction(3, 10), Fraction(100_001, 10)],
]


@st.composite
def edge_weights(draw, hops, alike):
    """Draw a dict from edge to weight for each hop. Sometimes an edge weighs the same both ways."""
    values = draw(st.sampled_from(WEIGHTS))
    symmetric = draw(st.integers(0, 3)) == 3
    random = draw(st.randoms(use_true_random=True))

    def weigh(edges):
        weights = {edge: random.choice(values) for edge in edges}
        return {edge: weights.get(min(edge, edge[::-1]), own) if symmetric else own for edge, own in weights.items()}

    return [weigh(hops[0])] * len(hops) if alike else list(map(weigh, hops))


def hierarchies():
    """Draw pairs of an item and a parent, with several parents and levels. No transaction names B or Z itself."""

    def pairs(order):
        return st.lists(st.sampled_from(list(itertools.combinations(order, 2))), min_size=1, max_size=5, unique=True)

    return st.permutations(ITEMS + "BZ").flatmap(pairs)


@st.composite
def rules(draw):
    chosen = {"weighting": draw(weightings), "distinct_transactions": draw(st.booleans())}
    if order := draw(st.sampled_from([None, "increasing", None, "decreasing"])):
        chosen |= {"time_order": order, "within": draw(st.sampled_from([None, "365d", "366d", "800d"]))}
    return chosen


@st.composite
def sometimes(draw, strategies, one_in=5):
    """Draw a dict with a few of the keys."""
    return {name: draw(values) for name, values in strategies.items() if draw(st.integers(1, one_in)) == one_in}


@st.composite
def constraints(draw):
    excluded, *others = draw(st.permutations(ITEMS))
    most = draw(st.integers(1, 2))
    every = {"include_items": itemsets(2, others), "exclude_items": st.just([excluded])}
    every |= {"starts_with": itemsets(most, others), "ends_with": itemsets(most, others)}
    return draw(sometimes(every | {"max_items": st.just(most), "distinct_items": st.just(True)}))


@st.composite
def options(draw, length):
    chosen = draw(constraints()) | {"k": draw(st.sampled_from([1, 2, 5, 20, 200, None]))}
    filters = {"min_frequency": st.sampled_from([0.02, 0.05, 0.1, 0.25, 0.5]), "closed": st.just(True)}
    filters["min_confidence"] = st.sampled_from([0.2, 0.5, 1])
    chosen |= draw(sometimes(filters | ({"min_lift": st.sampled_from([0.9, 1, 1.1, 1.5])} if length else {}), 3))
    return chosen | (draw(sometimes({"maximal": st.just(True)}, 2)) if "min_frequency" in chosen else {})
