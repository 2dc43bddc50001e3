import sys

import pandas as pd
import pytest
from graph_contents import contents

import tspmg_neo4j as tspmg


def items(texts, **options):
    frame = tspmg.text_transactions({"vertex": range(len(texts)), "text": texts}, **options)
    return list(zip(frame["vertex"], frame["items"], strict=True))


def test_words():
    texts = [
        "We don't study D3-branes, e.g. the user's D3-brane (https://example.org). Theories of <b>physics</b> in 1999!",
        None,
        ["One computer theory", "café|word2vec", "..."],
    ]
    assert items(texts, items="words") == [
        (0, ["study", "d3-brane", "user"]),
        (0, ["theory", "physics"]),
        (2, ["computer", "theory"]),
        (2, ["café", "word2vec"]),
    ]


def test_phrases_span_neither_stop_words_nor_punctuation():
    texts = [f"Black holes of type{n}. A black hole, quantum field theory and gravity, word{n}." for n in range(30)]
    found = items([*texts, "Nothing common here."])
    assert found[:2] == [(0, ["black hole"]), (0, ["black hole", "quantum field theory"])]
    assert found[-1] == (30, [])
    with pytest.raises(tspmg.TspmgError, match="No phrase occurs 25 times"):
        items(texts[:3])
    assert items(texts[:3], min_count=3)[0] == found[0]


def test_text_in_a_file(tmp_path):
    (tmp_path / "edges").write_text("1 2\n")
    (tmp_path / "posts").write_text('vertex,post\n1,"Cats purr.\nA cat sleeps."\n2,Dogs\n3,\n')
    graph = tspmg.Graph.from_files(tmp_path / "edges", tmp_path / "posts", text_column="post", text_items="words")
    assert contents(graph) == ([("1", "2")], {"1": [["cat", "purr"], ["cat", "sleeps"]], "2": [["dogs"]]})


def test_no_text():
    assert items([]) == items([None, " "]) == []


def test_without_the_extra(monkeypatch):
    monkeypatch.delitem(sys.modules, "tspmg_neo4j.reading.phrases", raising=False)
    monkeypatch.setitem(sys.modules, "sentencex", None)
    with pytest.raises(tspmg.TspmgError, match=r"tspmg-neo4j\[text\]"):
        items(["Some text."])


def test_the_phrases_of_physics(data):
    sentences = pd.read_csv(data / "arxiv-hepth" / "transactions.csv.gz", dtype=str, na_filter=False)
    found = tspmg.text_transactions(sentences[sentences["vertex"].str.startswith("02")], text_column="items")
    assert {"black hole", "pp-wave background", "penrose limit", "tachyon condensation"} <= {*found["items"].explode()}
