"""`discover` where items have parents, where edges have weights, and where a hop passes through nodes."""

import numpy as np
import pytest

import tspmg_neo4j as tspmg

PARENTS = {f"{parent}{child}": parent for parent in "abcdef" for child in range(4)}


def planted(first, second, extra, **options):
    """Each vertex holds one child. Beside random edges, some lead between the items that start with these names."""
    random = np.random.default_rng(1)
    items = random.choice([*PARENTS], 4800)
    ends = [random.choice(np.flatnonzero(np.char.startswith(items, name)), extra) for name in (first, second)]
    source, target = np.c_[random.integers(len(items), size=(2, 40_000)), ends]
    held = {"vertex": range(len(items)), "items": items}
    return tspmg.Graph.from_frames({"source": source, "target": target}, held, **options)


@pytest.mark.parametrize(("first", "second", "extra"), [("a", "b", 2500), ("a1", "b2", 1500), ("a1", "b", 1500)])
def test_an_effect_is_found_at_the_level_where_it_was_planted(first, second, extra):
    graph = planted(first, second, extra, broader=PARENTS)

    assert [row["text"] for row in tspmg.discover(graph, 1).rows] == [f"({first}) → ({second})"]


def test_without_parents_an_effect_between_them_shows_in_the_children():
    rows = tspmg.discover(planted("a", "b", 2500), 1).rows

    assert len(rows) == 8
    assert {(first[0], second[0]) for (first,), (second,) in (row["pattern"] for row in rows)} == {("a", "b")}


def test_an_item_and_its_parent_are_no_finding():
    result = tspmg.discover(planted("a1", "a", 3000, broader=PARENTS), 1)

    assert not result
    assert tspmg.discover(planted("a1", "a", 3000, broader=PARENTS), 1, distinct_items=False, skip_echoes=False)


def test_an_effect_that_lies_in_the_weights_is_found():
    random = np.random.default_rng(1)
    items = random.choice([*"abcdef"], 1200)
    source, target = random.integers(1200, size=(2, 9000))
    weight = np.where((items[source] == "a") & (items[target] == "b"), 4, 1) * random.lognormal(0, 0.5, 9000)
    edges, held = {"source": source, "target": target, "answers": weight}, {"vertex": range(1200), "items": items}

    [row] = tspmg.discover(tspmg.Graph.from_frames(edges, held, weight_column="answers"), 1).rows

    assert (row["text"], row["paths"]) == ("(a) → (b)", pytest.approx(250, abs=40))
    assert not tspmg.discover(tspmg.Graph.from_frames(edges, held), 1)


@pytest.mark.parametrize("rules", [{}, {"time_order": "increasing"}], ids=str)
def test_a_row_whose_paths_all_pass_through_one_user_is_skipped(db, cypher, rules, tmp_path):
    """One user asks all questions on a and b. Those on c and d come from sixty, and the rest are random."""
    random = np.random.default_rng(1)
    asked = [("one", tag) for tag in "ab" for _ in range(15)] + [(f"u{n}", tag) for n in range(60) for tag in "cd"]
    asked += [(f"v{n // 3}", f"t{random.integers(12)}") for n in range(900)]
    rows = [
        [n, user, tag, 2000 + int(tag in "bd") + int(random.integers(5)) * (len(tag) > 1)]
        for n, (user, tag) in enumerate(asked)
    ]
    cypher(
        "UNWIND $rows AS row MERGE (u:User {id: row[1]})"
        " CREATE (u)-[:ASKED]->(:Question {id: row[0], tags: [row[2]], year: row[3]})",
        rows=rows,
    )
    times = {"time_property": "year"} if rules else {}
    view = db.view(node_labels="Question", edge_pattern="<-[:ASKED]-()-[:ASKED]->", items_property="tags", **times)
    view.project().save(tmp_path / "questions.tspmg")

    for graph in (view, tspmg.Graph.open(tmp_path / "questions.tspmg")):
        [unchecked] = tspmg.discover(graph, 1, 1, significance=None, starts_with="a", **rules).rows
        assert (unchecked["top_share"], unchecked["top_position"]) == (1, None)
        assert [row["text"] for row in tspmg.discover(graph, 1, min_lift=4, **rules).rows] == ["(c) → (d)"]
