"""The ways back to the vertices, beyond what the naive reference can check."""

import itertools

import pytest
from naive import graph_of

import tspmg_neo4j as tspmg
from tspmg_neo4j import limits

CLIQUE = graph_of(
    itertools.permutations(range(400), 2), {v: [["x"]] * (1 + 9 * (v == 7)) + [["y"]] * (v < 6) for v in range(400)}
)


def test_too_many_paths_are_refused_with_their_number():
    with pytest.raises(tspmg.TooLargeError, match=r"63,520,800 paths.*Give a limit"):
        tspmg.matches(CLIQUE, ["x"] * 3)


def test_a_frame_that_would_not_fit_the_memory_is_refused(monkeypatch):
    monkeypatch.setattr("tspmg_neo4j.runtime.memory.available_bytes", lambda: 50_000_000)

    with pytest.raises(tspmg.TooLargeError, match=r"952,812 paths carry.*50 MB are free. Give a limit"):
        tspmg.matches(CLIQUE, ["y", "x", "x"])
    with pytest.raises(tspmg.TooLargeError, match=r"A frame of 900,000 needs.*Give a lower limit"):
        tspmg.matches(CLIQUE, ["y", "x", "x"], limit=900_000)
    assert len(tspmg.matches(CLIQUE, ["y", "y", "x"], limit=900_000)) == 6 * 5 * 398


def test_a_limit_starts_from_the_vertex_that_contributes_most():
    found = tspmg.matches(CLIQUE, ["x"] * 3, limit=1000)

    assert (len(found.drop_duplicates()), {*found["weight"]}) == (1000, {10})


def test_a_rare_patterns_paths_are_listed_where_not_all_can_be_counted(monkeypatch):
    monkeypatch.setattr(limits, "MAX_LISTED_VERTICES", 10)
    monkeypatch.setattr(limits, "MAX_UNFOLDED", 0)

    assert len(tspmg.matches(CLIQUE, ["y"] * 5)) == 720
    with pytest.raises(tspmg.TooLargeError, match="too many to list"):
        tspmg.features(CLIQUE, [["y"] * 5])


def test_features_are_sparse_and_know_no_stranger():
    frame = tspmg.features(CLIQUE, [["y", []], ["y", "unheard of"]])

    assert frame.shape == (400, 2)
    assert frame.sparse.to_coo().nnz == 6
    assert not frame.isna().any(axis=None)
