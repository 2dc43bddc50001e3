import pandas as pd
import pyarrow as pa
import pytest
from graph_contents import contents, path_contents
from hypothesis import given
from hypothesis import strategies as st

from tspmg_neo4j import Graph, TspmgError
from tspmg_neo4j.reading import sources

POSITIONS = {"helper": "User", "question": "Question", "asker": "User"}
ANSWERED = {"source": [1, 2], "target": [1, 2]}
ASKED = {"source": [1, 2], "target": [2, 3]}
USERS = {"vertex": [1, 2], "items": ["pro", "free"]}
QUESTIONS = {"vertex": [1, 2], "items": ["x|y", "z"]}
HELD = {"1": [["pro"]], "2": [["free"]]}
EXPECTED = ([[("1", "1"), ("2", "2")], [("1", "2")]], [HELD, {"1": [["x", "y"]], "2": [["z"]]}, HELD])
vertex = st.sampled_from("ABC")


def keys(graph):
    return graph.transactions.keys.tolist()


@pytest.mark.slow
@given(st.data(), st.lists(st.sampled_from("UQ"), min_size=2, max_size=4), st.sampled_from(["NATURAL", "REVERSE"]))
def test_any_path_graph_agrees_with_sets(data, kinds, orientation):
    hops = [[("A", "B"), *data.draw(st.lists(st.tuples(vertex, vertex), max_size=5))] for _ in kinds[1:]]
    rows = [[("A", "x"), ("B", "y"), *data.draw(st.lists(st.tuples(vertex, vertex), max_size=2))] for _ in kinds]
    columns = ["source", "target"] if orientation == "NATURAL" else ["target", "source"]
    graph = Graph.from_frames(
        [pd.DataFrame(hop, columns=columns) for hop in hops],
        [pd.DataFrame(own, columns=["vertex", "items"]) for own in rows],
        positions={f"p{at}": kind for at, kind in enumerate(kinds)},
        orientation=orientation,
    )
    held = [{name: sorted([item] for owner, item in own if owner == name) for name, _ in own} for own in rows]
    edges = [
        sorted({(a, b) for a, b in hop if a in held[at] and b in held[at + 1] and (kinds[at], a) != (kinds[at + 1], b)})
        for at, hop in enumerate(hops)
    ]
    assert path_contents(graph) == (edges, held)
    assert graph.read.vertices == len({(kind, name) for kind, own in zip(kinds, held, strict=True) for name in own})
    back = Graph.from_frames(*graph.to_frames())
    assert back.equals(graph)
    assert (back.positions, back.kinds) == (graph.positions, graph.kinds)


def test_a_file_that_is_given_twice_is_read_once(tmp_path, monkeypatch):
    for name, table in {"answered": ANSWERED, "asked": ASKED, "users": USERS, "questions": QUESTIONS}.items():
        pd.DataFrame(table).to_csv(tmp_path / name, index=False)
    monkeypatch.chdir(tmp_path)
    opened, file_table = [], sources.file_table
    monkeypatch.setattr(sources, "file_table", lambda path, *rest: opened.append(path) or file_table(path, *rest))
    graph = Graph.from_files(["answered", "asked"], ["users", "questions", tmp_path / "users"], positions=POSITIONS)
    assert path_contents(graph) == EXPECTED
    assert len(opened) == 4
    assert graph.transaction_offsets[0] is graph.transaction_offsets[2]
    assert graph.origin.description == "the files answered, asked, users and questions"


def test_a_list_is_one_table_unless_there_are_positions():
    halves = [pa.table({"vertex": [1], "items": [["pro"]]}), {"items": ["free"], "vertex": ["2"]}]
    assert contents(Graph.from_frames([ANSWERED, ASKED], halves)) == ([("1", "2")], HELD)
    nested = Graph.from_frames([ANSWERED, ASKED], [halves, QUESTIONS, USERS], positions=POSITIONS)
    assert path_contents(nested) == EXPECTED


@pytest.mark.parametrize(
    ("edges", "transactions", "positions", "message"),
    [
        ([ANSWERED], [USERS, QUESTIONS, USERS], POSITIONS, "a list of 2 for the edges.* have 1 and 3"),
        ([ANSWERED, ASKED], USERS, POSITIONS, "have 2 and 1"),
        ([ANSWERED, []], [USERS, QUESTIONS, USERS], POSITIONS, "list of the edges from question to asker is empty"),
        ([ANSWERED, {"source": [], "target": []}], [USERS, QUESTIONS, USERS], POSITIONS, "at question to .* at asker"),
        ([ANSWERED, {"source": [1], "target": [9]}], [USERS, QUESTIONS, USERS], POSITIONS, "and '9' as its targets"),
        ([ANSWERED], [USERS, {"vertex": [1]}], {"a": "A", "b": "B"}, 'no column "items" in the transactions of b'),
        ([ANSWERED], [USERS, USERS], ["helper", "asker"], "must map the name"),
        ([], [USERS], {"helper": "User"}, "2 to 33 names"),
    ],
)
def test_refusals(edges, transactions, positions, message):
    with pytest.raises(TspmgError, match=message):
        Graph.from_frames(edges, transactions, positions=positions)


def test_keys_are_compared_across_tables_and_merge_no_rows():
    knows = pd.DataFrame({"vertex": [1, 1, 1, 1], "items": list("abcd"), "post": [10, 9, 9, None]})
    asks = pd.DataFrame({"vertex": [2, 2, 2, 2], "items": list("efgh"), "post": ["9", " 10", "", "11"]})
    options = {"positions": {"helper": "User", "asker": "User"}, "transaction_key_column": "post"}
    graph = Graph.from_frames([ASKED], [knows, asks], **options)
    assert keys(graph) == [1, 0, 0, -1, 0, 1, -1, -1]
    assert Graph.from_frames([ASKED], [knows[::-1], asks[::-1]], **options).equals(graph)
    assert keys(Graph.from_frames(*graph.to_frames())) == keys(graph)
    assert Graph.from_frames([ASKED], [knows, USERS], **options).transactions.keys is None
    with pytest.raises(TspmgError, match=r'no column "post".*transaction_key_column'):
        Graph.from_frames([ASKED], [USERS, QUESTIONS], **options)


def test_the_long_form_carries_keys_and_times():
    rows = pd.DataFrame({"vertex": [1, 1, 2, 2], "transaction": list("ppps"), "item": list("abab")})
    options = {"transaction_key_column": "transaction", "time_column": "year"}
    graph = Graph.from_frames(ASKED, rows.assign(year=[None, 1970, 1971, None]), **options)
    assert keys(graph) == [0, 0, -1]
    assert graph.to_frames()[1]["time"].dt.year.fillna(0).tolist() == [1970, 1971, 0]
    with pytest.raises(TspmgError, match=r"transaction 'p' of '1' .* differ in their time"):
        Graph.from_frames(ASKED, rows.assign(year=[1970, 1971, 1971, None]), **options)


def test_sentences_of_one_text_differ_by_their_index():
    text = "Cats purr. Dogs bark."
    wrote = {"vertex": [1, 1], "text": [text, "Fish swim."], "paper": ["p", None], "year": [2001, 2002]}
    read = {"vertex": [2, 2], "text": ["Fish swim.", text], "paper": [None, "p"]}
    options = {"text_column": "text", "text_items": "words", "transaction_key_column": "paper", "time_column": "year"}
    graph = Graph.from_frames([ASKED], [wrote, read], positions={"a": "User", "b": "User"}, **options)
    assert keys(graph) == [0, 1, -1, -1, 0, 1]
    assert graph.to_frames()[1][0]["time"].dt.year.tolist() == [2001, 2001, 2002]
