"""Every kind of result, fresh and read back from Neo4j, goes to everything that takes a result."""

import json
from functools import cache
from unittest.mock import patch

import numpy as np
import pytest

import tspmg_neo4j as tspmg
from tspmg_neo4j.cli.patterns import read_result
from tspmg_neo4j.counting.counters import NotCountableError
from tspmg_neo4j.planning import gathering
from tspmg_neo4j.sampling import sizes


def two_fields(vertices=400):
    """Like links to like, and one field grows from year to year. Some transactions have no year."""
    rng = np.random.default_rng(1)
    years = rng.integers(2020, 2024, size=vertices)
    fields = (rng.random(vertices) < (years - 2019) / 5).astype(int)
    sources, targets = rng.integers(vertices, size=(2, 12 * vertices))
    alike = fields[sources] == fields[targets]
    items = [[f"{'ab'[field]}{topic}" for topic in rng.choice(5, 2, replace=False)] for field in fields]
    held = {
        "vertex": [f"v{vertex}" for vertex in range(vertices)],
        "items": items,
        "year": [None if vertex % 10 == 0 else int(year) for vertex, year in enumerate(years)],
    }
    edges = {"source": [f"v{v}" for v in sources[alike]], "target": [f"v{v}" for v in targets[alike]]}
    return tspmg.Graph.from_frames(edges, held, time_column="year")


GRAPH = two_fields()
EARLY = GRAPH.between(None, 2022)
LATE = GRAPH.between(2022, None)
SAMPLED = {"method": "sample", "samples": 20_000, "random_seed": 1}
NOTHING = {"min_frequency": 0.99}
QUESTIONS = {
    "mine": lambda length=1, **options: tspmg.mine(GRAPH, length, 2, **options),
    "discover": lambda length=1, **options: tspmg.discover(GRAPH, length, 2, **options),
    "compare": lambda length=1, **options: tspmg.compare(EARLY, LATE, length, 2, max_items=1, **options),
    "trend": lambda length=1, **options: tspmg.trend(GRAPH, length, 2, max_items=1, **options),
}
VARIANTS = {"exact": {}, "sampled": SAMPLED, "empty": NOTHING, "length 0": {"length": 0}}
MAKERS = {
    f"{name}, {variant}": lambda ask=ask, options=options: ask(**options)
    for name, ask in QUESTIONS.items()
    for variant, options in VARIANTS.items()
} | {
    "discover, length 0": lambda: tspmg.discover(GRAPH, 0, 2, rank_by="frequency", min_lift=None),
    "mine, in order": lambda: tspmg.mine(GRAPH, 1, 2, weighting="paths", time_order="increasing", within="400d"),
    "mine, no path": lambda: tspmg.mine(GRAPH, 4, 2, time_order="increasing"),
    "support, exact": lambda: tspmg.support(GRAPH, ["(a1) -> (a2)", "(b1) -> ()", "(a1) -> (unheard of)"]),
    "support, sampled": lambda: uncounted(tspmg.support, "(a1) -> () -> (a2)"),
    "support, empty": lambda: tspmg.support(GRAPH, made("mine, empty")),
    "support, length 0": lambda: tspmg.support(GRAPH, "(a1, a2)"),
    "support, of a trend": lambda: tspmg.support(GRAPH, made("trend, exact")),
    "complete, exact": lambda: tspmg.complete(GRAPH, "(a1) -> (?)", 2),
    "complete, sampled": lambda: tspmg.complete(GRAPH, "(a1) -> (?)", 2, **SAMPLED),
    "complete, empty": lambda: tspmg.complete(GRAPH, "(a1, b1) -> (?)", 2),
    "complete, length 0": lambda: tspmg.complete(GRAPH, "(?)", 2),
    "themes, exact": lambda: tspmg.themes(GRAPH),
    "themes, sampled": lambda: uncounted(tspmg.themes),
    "themes, empty": lambda: tspmg.themes(GRAPH.shuffled(1)),
}


def uncounted(question, *given):
    """Ask as if the paths could not be counted."""
    with (
        patch.object(gathering, "exact_counter", side_effect=NotCountableError("The paths are too many.")),
        patch.object(sizes, "DEFAULT_SAMPLES", 20_000),
    ):
        return question(GRAPH, *given, random_seed=1)


@cache
def made(kind):
    result = MAKERS[kind]()
    question, variant = kind.split(", ")
    assert result.question == question
    assert result.exact == (variant != "sampled")
    assert bool(result.rows) == (variant not in ("empty", "no path"))
    return result


def check_shown(result):
    texts = [row["text"] for row in result.rows]
    for page in (repr(result), result.to_html(), result._repr_html_(), result.to_csv()):
        assert all(row["text"][1:3] in page for row in result.rows)
    assert list(result.to_pandas()["text"]) == texts
    assert [row["text"] for row in json.loads(json.dumps(result.to_dict()))["patterns"]] == texts
    if result.question == "trend":
        assert list(result.series().columns) == texts
    if result.rows:
        assert result.plot().axes


def check_traced(result):
    """The rows' figures come back, in the graph that they describe."""
    graph = LATE if result.question == "compare" else GRAPH
    traced = tspmg.support(graph, result)
    assert [row["pattern"] for row in traced.rows] == [row["pattern"] for row in result.rows]
    supports = [row["support"] for row in traced.rows]
    assert supports == pytest.approx([row["support"] for row in result.rows], rel=1e-9 if result.exact else 0.15)
    if not result.rows:
        assert tspmg.features(graph, result).shape[1] == 0
        for function in (tspmg.explain, tspmg.matches):
            with pytest.raises(tspmg.TspmgError, match="has 0 rows"):
                function(graph, result)
        return
    assert tspmg.explain(graph, result).support == pytest.approx(supports[0])
    assert tspmg.ranking_similarity(result, traced) == tspmg.average_precision(result, traced) == 1
    assert tspmg.mean_estimation_error(result, traced) < 0.02
    assert tspmg.matches(graph, result)["weight"].sum() == pytest.approx(supports[0])
    assert list(tspmg.features(graph, result).sum()) == pytest.approx(supports)


def check_followed(result):
    """Each of the rows gets its change."""
    patterns = {row["pattern"] for row in result.rows}
    for changes in (tspmg.trend(GRAPH, patterns=result), tspmg.compare(EARLY, LATE, patterns=result)):
        assert {row["pattern"] for row in changes.rows} == patterns


def check_grouped(themes):
    takers = [tspmg.support, tspmg.explain, tspmg.matches, tspmg.features, tspmg.complete]
    takers.append(lambda graph, result: tspmg.trend(graph, patterns=result))
    takers.append(lambda graph, result: tspmg.compare(graph, graph, patterns=result))
    for function in takers:
        with pytest.raises(tspmg.TspmgError, match="grouped"):
            function(GRAPH, themes)
    for measure in (tspmg.ranking_similarity, tspmg.average_precision, tspmg.mean_estimation_error):
        with pytest.raises(tspmg.TspmgError, match="grouped"):
            measure(themes, themes)
    if themes.rows:
        assert set(GRAPH.grouped(themes).transactions.items.to_pylist()) == {row["text"] for row in themes.rows}


def check_taken(result):
    if result.question == "themes":
        check_grouped(result)
    else:
        check_traced(result)


@pytest.mark.parametrize("kind", MAKERS)
def test_a_fresh_result(kind):
    check_shown(made(kind))
    check_taken(made(kind))
    if made(kind).question != "themes":
        check_followed(made(kind))


@pytest.mark.parametrize("kind", [kind for kind in MAKERS if kind.endswith("exact")])
def test_a_page_with_the_graph_behind_it(kind):
    assert len(made(kind).to_html(graph=GRAPH)) > len(made(kind).to_html())


@pytest.mark.parametrize("kind", ["mine, in order", "trend, exact", "support, of a trend"])
def test_a_result_that_the_command_line_saved(kind, tmp_path):
    saved = tmp_path / "result.json"
    saved.write_text(json.dumps(made(kind).to_dict()))

    traced = tspmg.support(GRAPH, read_result(saved))

    assert [row["support"] for row in traced.rows] == [row["support"] for row in made(kind).rows]


def test_results_that_were_read_back(db):
    db.load(GRAPH, label="V", relationship_type="E")
    view = db.view(node_labels="V", relationship_types="E")
    for kind in MAKERS:
        fresh = made(kind)
        db.write(fresh, "run")
        stored = db.read("run")

        assert stored == fresh, kind
        assert json.dumps(stored.to_dict(), sort_keys=True) == json.dumps(fresh.to_dict(), sort_keys=True), kind
        assert (stored.to_html(), repr(stored)) == (fresh.to_html(), repr(fresh)), kind
        if kind.endswith(("exact", "in order", "of a trend")):  # for the others, being equal must do
            check_taken(stored)
        if kind == "themes, exact":
            with pytest.raises(tspmg.TspmgError, match="themes"):
                db.link("run", view)
        elif kind.endswith("exact") or fresh.question == "mine":
            assert bool(db.link("run", view, top=1).carried_by) == bool(fresh.rows), kind
