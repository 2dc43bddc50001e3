import sys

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
    found = items([*texts, "Nothing common here."], items="phrases")
    assert found[:2] == [(0, ["black hole"]), (0, ["black hole", "quantum field theory"])]
    assert found[-1] == (30, [])
    with pytest.raises(tspmg.TspmgError, match="No phrase occurs 25 times"):
        items(texts[:3], items="phrases")
    assert items(texts[:3], items="phrases", min_count=3)[0] == found[0]


def test_text_in_a_file(tmp_path):
    (tmp_path / "edges").write_text("1 2\n")
    (tmp_path / "posts").write_text('vertex,post\n1,"Cats purr.\nA cat sleeps."\n2,Dogs\n3,\n')
    graph = tspmg.Graph.from_files(tmp_path / "edges", tmp_path / "posts", text_column="post", text_items="words")
    assert contents(graph) == ([("1", "2")], {"1": [["cat", "purr"], ["cat", "sleeps"]], "2": [["dogs"]]})


def test_no_text():
    assert items([]) == items([None, " "]) == []


def test_without_the_extra(monkeypatch):
    monkeypatch.delitem(sys.modules, "tspmg_neo4j.reading.text.items", raising=False)
    monkeypatch.setitem(sys.modules, "sentencex", None)
    with pytest.raises(tspmg.TspmgError, match=r"tspmg-neo4j\[text\]"):
        items(["Some text."])


def words(text, **options):
    return [sentence for _, sentence in items([text], items="words", **options)]


def test_acronyms_names_and_subjects_are_no_plurals():
    text = "AIDS needs aid, and SARS a SAR. Statistics gives a statistic. Topics, a topic, CNNs and a CNN."
    assert words(text) == [
        ["aids", "needs", "aid", "sars", "sar"],
        ["statistics", "gives", "statistic"],
        ["topic", "cnn"],
    ]
    assert words("BLACK HOLES. A black hole. " * 2)[0] == ["black", "hole"]
    assert words("Open a window in Windows. " * 3)[0] == ["open", "window", "windows"]


def test_a_letter_or_digit_stays_with_its_word():
    assert words("Vitamin D, type 1. Vitamin A, type 2. Building A Model rose 5% in 3 days.") == [
        ["vitamin d", "type 1"],
        ["vitamin a", "type 2"],
        ["building", "model", "rose", "days"],
    ]


def test_phrases_with_a_connector_or_a_label():
    texts = [f"The Internet of Things and word{n} of term{n}, for vitamin D." for n in range(30)]
    assert items(texts, items="phrases")[0] == items(texts)[0] == (0, ["internet of things", "vitamin d"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Graphs grow. © 2020, Springer Nature Switzerland AG. Part of Holtzbrinck.", "graphs grow"),
        ("© 2020 Springer Nature. Graphs grow.", "graphs grow"),
        (
            r"Schr\"odinger on \documentclass[12pt]{minimal} \usepackage{amsmath}$\mathbb{R}$ spaces",
            "schrodinger spaces",
        ),
        ("If r<l holds weakly and a>1", "holds weakly"),
        ('Caf&eacute; <a href="x.html">menus</a><br/>today', "café menus today"),
    ],
)
def test_markup_and_notices(text, expected):
    assert words(text) == [expected.split()]


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("de", "Wir arbeiten mit dem Netz und mit der Maschine.", ["arbeiten", "netz", "maschine"]),
        (
            "fr",
            "Nous étudions l'apprentissage dans les graphes et la carte.",
            ["étudions", "apprentissage", "graphes", "carte"],
        ),
        ("zh", "我们的神经网络和图像识别。", ["神经", "网络", "图像", "识别"]),
        ("ru", "Мы изучаем графы и сети.", ["изучаем", "графы", "сети"]),
    ],
)
def test_other_languages(language, text, expected):
    assert words(text, language=language) == [expected]
    with pytest.raises(tspmg.TspmgError, match=r'not in the language "en".* Set language'):
        words(text)
    with pytest.raises(tspmg.TspmgError, match=f'not in the language "{language}"'):
        words("This is the text that we have written with care.", language=language)


def test_stop_words():
    assert words("Papers on a paper, by Big Press and a big cat.", stop_words=["Paper", "big press"]) == [
        ["big", "cat"]
    ]
    with pytest.raises(tspmg.TspmgError, match='language="klingon" is none of af, ar'):
        words("Text.", language="klingon")
