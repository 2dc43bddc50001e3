"""Random tiny graphs with cycles, and random options, for the property-based tests."""

import random

from hypothesis import strategies as st

ITEMS = "abcd"


@st.composite
def graphs(draw, length):
    """Draw edges and transactions. Longer paths get less to hold, which keeps the naive reference quick."""
    chance = random.Random(draw(st.integers(0, 2**32)))
    vertices = [f"v{number}" for number in range(chance.randint(length + 1, max(6, length + 2)))]
    density, acyclic = chance.choice([0.3, 0.5, 0.8] if length < 4 else [0.4, 0.55]), chance.random() < 0.2
    edges = [
        (u, v)
        for u in vertices
        for v in vertices
        if chance.random() < density + 0.3 * acyclic and (u < v or not acyclic)
    ]
    if chance.random() < 0.2 and length < 4:
        edges += [(v, u) for u, v in edges]
    most_items, most_held = (4, 4, 3, 2, 2, 2)[length], (4, 3, 3, 2, 2, 1)[length]
    sizes = [0, *[*range(1, most_items + 1)] * 3]
    transactions = {
        vertex: [chance.sample(ITEMS, chance.choice(sizes)) for _ in range(chance.randint(1, most_held))]
        for vertex in vertices
    }
    transactions["alone"] = [[item] for item in ITEMS]  # so that no option names an unknown item
    return edges, transactions


@st.composite
def constraints(draw):
    chance = random.Random(draw(st.integers(0, 2**32)))
    excluded, *others = chance.sample(ITEMS, len(ITEMS))
    most = chance.randint(1, 2)
    every = {
        "include_items": chance.sample(others, chance.randint(1, 2)),
        "exclude_items": [excluded],
        "starts_with": chance.sample(others, chance.randint(1, most)),
        "ends_with": chance.sample(others, chance.randint(1, most)),
        "max_items": most,
        "distinct_items": True,
    }
    return {name: value for name, value in every.items() if chance.random() < 0.2}


@st.composite
def options(draw, length):
    chance = random.Random(draw(st.integers(0, 2**32)))
    chosen = draw(constraints())
    if chance.random() < 0.8:
        chosen["k"] = chance.choice([1, 2, 5, 20, 200])
    if chance.random() < 0.35:
        chosen["min_frequency"] = chance.choice([0.02, 0.05, 0.1, 0.25, 0.5])
        chosen["maximal"] = chance.random() < 0.4
    chosen["closed"] = chance.random() < 0.3
    if length and chance.random() < 0.25:
        chosen["min_lift"] = chance.choice([0.9, 1, 1.1, 1.5])
    return chosen


lengths = st.sampled_from([0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 5])
weightings = st.sampled_from(["sequences", "sequences", "paths"])
