"""The default items from text, and a user's own vocabulary."""

import numpy as np
import pandas as pd
import pytest

import tspmg_neo4j as tspmg

TOPICS = [f"topic{number}" for number in range(40)]
FILLERS = [f"filler{number}" for number in range(40)]


def abstracts(count=400):
    """A row for each sentence. Topics and fillers are equally common, but only a topic recurs in its abstract."""
    rng = np.random.default_rng(0)
    rows = []
    for vertex in range(count):
        topic = rng.choice(TOPICS)
        for sentence in range(6):
            parts = [f"rare{vertex}x{sentence}", *rng.choice(FILLERS, 1)]
            if rng.random() < 0.6:
                parts.append(topic)
            if vertex % 2 and rng.random() < 0.6:
                parts.append("model")
            if sentence == 0 and vertex % 3 == 0:
                parts.append("this paper presents")
            if sentence == 0 and vertex % 3:
                parts.append("a paper" if vertex % 3 == 1 else "it presents")
            if vertex % 20 == 0 and sentence > 2:
                parts.append("a black hole")
            rows.append((vertex, f"The {', and '.join(parts)}."))
    return pd.DataFrame(rows, columns=["vertex", "text"])


def found_in(frame, **options):
    return set(tspmg.text_transactions(frame, **options)["items"].explode().dropna())


def sentences(texts, **options):
    return tspmg.text_transactions({"vertex": range(len(texts)), "text": texts}, **options)["items"].tolist()


def test_terms_are_phrases_and_the_words_that_a_text_comes_back_to():
    assert found_in(abstracts()) == {*TOPICS, "black hole"}
    assert found_in(abstracts(), items="phrases") == {"paper presents", "black hole"}


def test_the_rows_of_a_vertex_are_one_text():
    rows = abstracts()
    whole = rows.groupby("vertex", as_index=False)["text"].agg(" ".join)
    assert found_in(whole) == found_in(rows.sample(frac=1, random_state=0)) == {*TOPICS, "black hole"}


def test_titles_alone_give_all_but_the_commonest_words():
    titles = [f"A study of the {TOPICS[number % 40]}, and rare{number}" for number in range(200)]
    assert found_in({"vertex": range(200), "text": titles}) == set(TOPICS)


def test_copies_of_a_sentence_make_no_phrase():
    rows = abstracts()
    copies = pd.DataFrame({"vertex": range(30), "text": "Public domain notice."})
    assert found_in(pd.concat([rows, copies])) == found_in(rows)


def test_min_count():
    counts = tspmg.text_transactions(abstracts())["items"].explode().value_counts()
    assert found_in(abstracts(), min_count=40) == set(counts.index[counts >= 40]) < set(counts.index)
    assert sentences(["Cats purr.", "Cats sleep."], items="words", min_count=2) == [["cats"], ["cats"]]
    with pytest.raises(tspmg.TspmgError, match=r"No phrase or word that names a topic occurs 4 times.*min_count"):
        sentences(["Cats purr."])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Black holes, and a BLACK HOLE's mass.", ["Black hole"]),
        ("The black hole entropy of a hole.", ["black hole entropy", "hole"]),
        ("It is black. Hole", []),
        ("Black, hole", ["hole"]),
        ("A theory of everything in brane-worlds and pp waves", ["theory of everything", "brane world", "pp-wave"]),
        ("C++ beats C#, says C.", ["C++", "C#"]),
        ("The Who", ["The Who"]),
        ("A wormhole or an anti-hole", []),
    ],
)
def test_vocabulary(text, expected):
    vocabulary = ["Black hole", "black hole entropy", "hole", "theory of everything", "brane world", "pp-wave"]
    vocabulary += ["C++", "C#", "The Who"]
    assert sentences([text, "This is a hole in the wall."], vocabulary=vocabulary)[0] == expected


def test_vocabulary_in_a_language_without_spaces():
    assert sentences(["我们的神经网络和图像识别。"], vocabulary=["神经网络"], language="zh") == [["神经网络"]]


def test_a_vocabulary_that_cannot_be_meant():
    with pytest.raises(tspmg.TspmgError, match="No term of the vocabulary occurs"):
        sentences(["Cats purr."], vocabulary="terms.txt")
    with pytest.raises(tspmg.TspmgError, match="two spellings: 'Cat', 'cat'"):
        sentences(["Cats purr."], vocabulary=["Cat", "cat"])
    with pytest.raises(tspmg.TspmgError, match="vocabulary is for items from text"):
        tspmg.Graph.from_frames({"source": [1], "target": [2]}, {"vertex": [1], "items": ["a"]}, vocabulary=["a"])


@pytest.mark.parametrize(
    ("year", "count", "least_items", "wanted"),
    [
        ("02", 500, 400, {"black hole", "pp-wave", "tachyon", "penrose limit", "brane world"}),
        ("98", 3000, 1000, {"black hole", "tachyon", "noncommutative geometry", "m-theory"}),
    ],
)
def test_the_terms_of_physics(data, year, count, least_items, wanted):
    rows = pd.read_csv(data / "arxiv-hepth" / "transactions.csv.gz", dtype=str, na_filter=False)
    papers = sorted(set(rows["vertex"][rows["vertex"].str.startswith(year)]))[:count]
    items = tspmg.text_transactions(rows[rows["vertex"].isin(papers)], text_column="items")["items"]
    found = set(items.explode().dropna())
    assert len(found) >= least_items
    assert (items.map(len) == 0).mean() <= 0.2
    assert wanted <= found
    assert found.isdisjoint({"model", "system", "discuss", "paper study", "recently proposed"})


def test_spellings_that_differ_in_spaces_and_hyphens_are_one_term():
    forms = ["brane world"] * 5 + ["brane-world", "braneworld"]
    titles = [f"On the {form} of rare{number}" for number, form in enumerate(forms)]
    titles += [f"Other{number}, and more{number}" for number in range(50)]
    assert sentences(titles)[:7] == [["brane world"]] * 7
