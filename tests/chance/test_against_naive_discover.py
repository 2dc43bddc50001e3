"""`discover`, with its default rules on, against the naive reference."""

import numpy as np
import pytest
from naive import graph_of
from naive_discover import NaiveDiscovery

import tspmg_neo4j as tspmg

CASES = [(0, 1), (1, 1), (2, 1), (3, 1), (0, 2), (3, 2)]


def planted(seed, vertices=150):
    """Vertices with a topic each, and edges that prefer some pairs of topics. The topic a has a twin."""
    random = np.random.default_rng(seed)
    topics = random.integers(7, size=vertices)
    liking = np.where(random.random((7, 7)) < 0.25, random.uniform(3, 12, (7, 7)), 1)
    chances = liking[topics][:, topics] * random.lognormal(0, 0.5, vertices)
    chosen = (random.random(chances.shape) < 5 * vertices * chances / chances.sum()) & ~np.eye(vertices, dtype=bool)

    def transaction(topic):
        own = [["a", "twin"], *"bcdefg"][topic] if random.random() < 0.85 else []
        return sorted({*own, *random.choice(["x", "y"], random.integers(2)).tolist()})

    held = {f"v{v}": [transaction(topics[v]) for _ in range(random.integers(1, 4))] for v in range(vertices)}
    return [(f"v{u}", f"v{v}") for u, v in zip(*np.nonzero(chosen), strict=True)], held


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "length"), CASES)
def test_rows_and_figures_are_those_of_the_reference(seed, length):
    edges, held = planted(seed)
    truth = NaiveDiscovery(edges, held, length)
    figures = [truth.pair_figures(hop) for hop in range(length)]
    # Bins move a z by a percent or two, so a pair at the very bar may fall either way.
    answers = [truth.rows([truth.ties(*hop[:2], scale * hop[2]) for hop in figures]) for scale in (1, 0.98, 1.02)]

    result = tspmg.discover(graph_of(edges, held), length)

    found = {tuple(item for (item,) in row["pattern"]): row for row in result.rows}
    expected = next((answer for answer in answers if list(answer) == list(found)), answers[0])
    assert list(found) == list(expected) != []
    for chain, row in found.items():
        places = [truth.items.index(item) for item in chain]
        by_hop = [[each[places[hop], places[hop + 1]] for each in figures[hop]] for hop in range(length)]
        assert (row["leverage"], row["top_share"]) == pytest.approx(expected[chain], rel=1e-6)
        assert row["hop_lifts"] == pytest.approx([support / usual for support, usual, _ in by_hop], rel=1e-6)
        assert row["z"] == pytest.approx(min(z for _, _, z in by_hop), rel=0.03)
