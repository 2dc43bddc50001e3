"""The map of a graph's themes."""

import noise
import numpy as np
import pytest
from naive import graph_of
from sklearn.metrics import adjusted_rand_score

import tspmg_neo4j as tspmg

EDGES, HELD, _ = noise.planted_themes(np.random.default_rng(1))
PLANTED = noise.graph(EDGES, HELD, HELD)


@pytest.fixture(scope="module")
def found():
    return tspmg.themes(PLANTED)


def test_the_planted_themes_are_recovered(found):
    theme_of = {item: row["rank"] for row in found.rows for item in row["items"]}
    planted = [f"a{theme}_{item}" for theme in range(12) for item in range(10)]

    assert len(found) == 12
    assert len(theme_of) == sum(len(row["items"]) for row in found.rows)
    assert adjusted_rand_score(np.arange(120) // 10, [theme_of.get(item, -1) for item in planted]) >= 0.95
    assert [row["text"] for row in found.rows[:1]] == [" / ".join(found.rows[0]["items"][:3])]
    assert found.rows[0]["items"][0] == "a0_0"
    assert {item for tie in found.ties for item in tie[:2]} == theme_of.keys()


def test_a_themes_figures_are_those_of_its_items_taken_as_one(found):
    real = EDGES[EDGES["source"] != EDGES["target"]]
    ends = HELD[HELD["vertex"].isin([*real["source"], *real["target"]])]["items"].str.split("|")

    shares = [np.mean([not {*own}.isdisjoint(row["items"]) for own in ends]) for row in found.rows]
    alike = tspmg.discover(PLANTED.grouped(found), 1, distinct_items=False).rows
    lifts = {row["pattern"][0][0]: row["hop_lifts"][0] for row in alike if row["pattern"][0] == row["pattern"][1]}

    assert [row["frequency"] for row in found.rows] == pytest.approx(shares)
    assert [(len(row["items"]), row["frequency"]) for row in found.rows] == sorted(
        ((len(row["items"]), row["frequency"]) for row in found.rows), reverse=True
    )
    assert [row["lift"] for row in found.rows] == pytest.approx([lifts[row["text"]] for row in found.rows], rel=0.02)


def test_the_order_of_rows_and_k_change_no_theme(found):
    backward = HELD[::-1]

    assert tspmg.themes(noise.graph(EDGES[::-1], backward, backward), k=5).rows == found.rows[:5]


@pytest.mark.parametrize("make", [noise.eras, noise.busy_core, noise.coauthors, noise.twin_items])
def test_noise_has_no_themes(make):
    result = tspmg.themes(noise.graph(*make(np.random.default_rng(3))))

    assert (result.rows, result.ties) == ((), ())
    assert result.columns == ("rank", "text", "items", "frequency", "lift")
    assert result.reason.startswith("No pair of different items")


def test_a_graph_without_paths_and_a_wrong_hop_are_named():
    assert "no path" in tspmg.themes(graph_of([], {"v": [["a"]]})).reason
    with pytest.raises(tspmg.TspmgError, match="hop=1 is not allowed"):
        tspmg.themes(PLANTED, hop=1)


def test_a_later_hop_has_its_own_themes():
    result = tspmg.themes(PLANTED, 2, hop=1)

    assert (len(result), result.options["hop"], result.question) == (12, 1, "themes")


def test_physicists_would_know_the_fields_of_arxiv(data):
    files = (data / "arxiv-hepth" / f"{name}.csv.gz" for name in ("edges", "transactions"))

    rows = tspmg.themes(tspmg.Graph.from_files(*files, text_column="items"), k=20).rows

    words = ("black hole", "noncommutative", "string field", "brane world")
    homes = [next(row["rank"] for row in rows if word in " ".join(row["items"][:10])) for word in words]
    assert len({*homes}) == 4
