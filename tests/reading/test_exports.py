"""Tables as other programs export them: each gives the right graph, or a message that names the cause."""

import io
import json

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from graph_contents import contents

from tspmg_neo4j import Graph, Monitor, TspmgError

EDGE = {"source": [1], "target": [2]}
LETTERS = "vertex,items\na,x\nb,x\nc,y\nd,y\n"
WORKS = [
    {"id": "W1", "refs": ["W2", "W3", "W9"], "concepts": [{"name": "a", "field": {"name": "f"}}, {"name": "b"}]},
    {"id": "W2", "refs": ["W3"], "concepts": [{"name": "a", "field": None}]},
    {"id": "W3", "refs": [], "concepts": None},
]
CITES = [("W1", "W2"), ("W1", "W3"), ("W2", "W3")]
CITATIONS = CITES, {"W1": [["a", "b"]], "W2": [["a"]], "W3": [[]]}
NESTED = {"vertex_column": "id", "target_column": "refs", "items_column": "concepts.name"}


@pytest.fixture
def read(tmp_path):
    def read(*files, **options):
        for at, content in enumerate(files):
            (tmp_path / str(at)).write_bytes(content.encode() if isinstance(content, str) else content)
        return contents(Graph.from_files(*(tmp_path / str(at) for at in range(len(files))), **options))

    return read


def items_of(cells, **options):
    graph = Graph.from_frames(EDGE, {"vertex": [1] * len(cells), "Keywords": cells}, items_column="keywords", **options)
    return contents(graph)[1]["1"]


def workbook(**sheets):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="openpyxl") as writer:
        for name, rows in sheets.items():
            pd.DataFrame(rows).to_excel(writer, sheet_name=name, header=False, index=False)
    return file.getvalue()


@pytest.mark.parametrize(
    ("cells", "separator"),
    [
        (["a; b", "a; c"], ";"),
        (["[a, b]", "[a, c]"], ","),
        (["<a><b>", "<a><c>"], "><"),
        (["a\nb", "a\nc"], "\n"),
        (["hep-th gr-qc", "hep-th hep-ph"], " "),
        (["rock pop", "pop rock"], " "),
    ],
)
def test_lists_with_another_separator(read, cells, separator):
    text = pd.DataFrame({"vertex": 1, "Keywords": cells}).to_csv()
    for attempt in (lambda: items_of(cells)), (lambda: read("1 2", text, items_column="Keywords")):
        with pytest.raises(TspmgError) as refusal:
            attempt()
        assert ("separator", separator) in refusal.value.args
    split = [sorted(item.strip() for item in cell.strip("[]<>").split(separator)) for cell in cells]
    assert items_of(cells, separator=separator) == sorted(split)
    assert items_of(cells, separator="|") == sorted([cell] for cell in cells)


@pytest.mark.parametrize("cells", [["a", "b", "c", "d", "a;b"], [f"a; b{n}" for n in range(40)] + ["a; x|y"]])
def test_a_few_cells_hide_no_separator(cells):
    with pytest.raises(TspmgError, match='separator=";"'):
        items_of(cells)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["{a}", "{b}", "{}", '{a,"c d"}'], 'separator=","'),
        (["<a>", "<b>", "<c><d>"], 'separator="><"'),
        (["[{'name': 'a'}]", '[{"name": "b", "score": 1}]'], "look like records"),
    ],
)
def test_brackets_never_end_up_in_items_unasked(cells, message):
    with pytest.raises(TspmgError, match=message):
        items_of(cells)


@pytest.mark.parametrize(
    "cells",
    [["deep learning", "machine learning", "learning theory"], ["New York", "New Jersey"], ["Smith, J", "Li, K"]],
)
def test_names_of_several_words_are_no_lists(cells):
    assert items_of(cells) == sorted([cell] for cell in cells)


def test_frames_are_read_as_files_are():
    assert items_of(["['a', 'b']", "cafe\u0301\xa0noir", "café noir"]) == [["a", "b"], ["café noir"], ["café noir"]]
    graph = Graph.from_frames(
        {"source": ["Zoe\u0308"], "target": ["a\xa0b"]}, {"vertex": ["Zoë", "a b"], "items": ["x", "x"]}
    )
    assert contents(graph)[0] == [("Zoë", "a b")]


@pytest.mark.parametrize(
    ("edges", "options", "expected"),
    [
        ("id,refs\na,b|c\nb,c\nc,\n", {"source_column": "id", "target_column": "refs"}, "ab ac bc"),
        ("source,target\na,\"['b', 'c']\"\nb,[]\n", {}, "ab ac"),
        ("source,target\na,b; c\n", {"target_separator": ";"}, "ab ac"),
        ("Source,Target,Type\na,b,Undirected\nb,c,Directed\n", {}, "ab ba bc"),
        ("Source,Target,Type\na,b,Undirected\n", {"orientation": "NATURAL"}, "ab"),
        ('{"directed": false, "links": [{"source": "a", "target": "b"}]}', {}, "ab ba"),
        ('{"directed": true, "edges": [{"source": "a", "target": "b"}]}', {}, "ab"),
        ("a b\nb c\nc d\nsource target\nd a\n", {}, "ab bc cd da"),
        ("a b\nb c 3\n", {}, "ab bc"),
        ("a b 0.5\nb c\n", {}, "ab bc"),
        ("a,b,{}\nb,c,{'x': 1, 'y': 2}\n", {}, "ab bc"),
        ("2020 2021\nsource,target\na,b\n", {}, "ab"),
        ("a\tb\tcites\nb\tc\tcites\n", {}, "ab bc"),
        ("source,target\na,B\n", {"fold_case": True}, "ab"),
        ("source,target\na,B\n", {"fold_case": False}, ""),
    ],
)
def test_edges(read, edges, options, expected):
    assert read(edges, LETTERS, **options)[0] == [(*edge,) for edge in expected.split()]


@pytest.mark.parametrize(
    ("edges", "transactions", "message"),
    [
        ("a;b\nb;c;d\n", LETTERS, "Line 2 .* 'b;c;d', has 3 of 2 fields"),
        ("a b c\nb c d\n", LETTERS, "Line 1 .* is not one edge"),
        ("0,1,0,0,1\n" * 5, "vertex,items\n0,x\n1,x", "Line 1 .* is not one edge"),
        ("Boston Miami {}\nNew York Boston {}\n", "vertex,items\nBoston,x\nMiami,x\nNew York,x", "Line 2 .*New York"),
        ("source,target\na,b; c\n", LETTERS, 'target_separator=";"'),
        ('source,target\na,"[b, c]"\n', LETTERS, 'target_separator=","'),
        ("source,target\na,10.1/C\n", LETTERS + "10.1/c,x", "'10.1/C' where .* has '10.1/c'. Set fold_case"),
        ("1 2\n", 'vertex\titems\n1\t"Open title\n2\t12"\n', "Line 2 .* quotes=False .* quotes=True"),
        ("source,target\na,b\ntarget,source\nc,d\n", LETTERS, "second header"),
        ("1.23457E+18 2\n", "vertex,items\n1.23457E+18,x\n2,y\n", "lost its last digits"),
        ("1.1 1.2\n1.3 1\n", "vertex,items\n1,x\n1.10,x\n1.20,x\n1.30,x", "in two ways"),
        ("%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n", "vertex,items\n0,x\n1,x", "numbered from 1"),
        ("<graphml><graph>", LETTERS, "Cannot read .* as GraphML"),
        ("*Vertices 2\n1 a\n2 b\n*Arcslist\n1 2\n", LETTERS, "Pajek with a section .* not supported"),
        ("*Vertices 2\n1 a\n2 a\n*Arcs\n1 2\n", LETTERS, "do not tell the vertices apart"),
        ("digraph G {\n a -> b\n}", LETTERS, "is Graphviz's DOT, which is not supported"),
        ("a b", "@article{key,\n title={T}\n}", "is BibTeX"),
        ("a b", "TY  - JOUR\nTI  - T\n", "is RIS"),
        ("a b", '<?xml version="1.0"?><posts/>', "is XML"),
        ("a b", b"SQLite format 3\0", "is an SQLite database"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_refusals(read, edges, transactions, message):
    with pytest.raises(TspmgError, match=message):
        read(edges, transactions)


def test_quotes_in_tab_separated_text(read):
    text = 'vertex\titems\n1\t"Open title\n2\t12"\n'
    assert read("1 2", text, quotes=False)[1] == {"1": [['"Open title']], "2": [['12"']]}
    assert read("1 2", text, quotes=True, separator="|")[1] == {"1": [["Open title\n2\t12"]]}


def test_names_that_hold_the_separator_stay_whole(read):
    held = "vertex,items\nNew York,x y\nYork,x\nRome,y\n"
    assert read("source,target\nRome,New York\nRome,Old York\n", held, separator=" ")[0] == [("Rome", "New York")]


def test_exports_joined_end_to_end(read):
    edges, held = "source,target\na,b\n\ufeffsource,target\nb,c\n", 'vertex,items\na,x\n"vertex","items"\nb,x\nc,y\n'
    expected = [("a", "b"), ("b", "c")], {"a": [["x"]], "b": [["x"]], "c": [["y"]]}
    assert read(edges, held) == expected
    assert contents(Graph.from_frames(*(pd.read_csv(io.StringIO(text)) for text in (edges, held)))) == expected
    assert read("source,target\nsource,target\n", "vertex,items\nsource,x\ntarget,y\n")[0] == [("source", "target")]


def test_versions_are_not_one_number(read):
    assert read("3.9 3.10\n", "vertex,items\n3.1,x\n3.9,x\n") == ([], {"3.1": [["x"]], "3.9": [["x"]]})
    assert read("3.1 3.10\n", "vertex,items\n3.1,x\n") == ([], {"3.1": [["x"]]})


@pytest.mark.parametrize(
    "targets", [[1234567890123456789, np.nan], [1234567890123456789.0, "a"], np.float32([2**24, 1])]
)
def test_long_ids_as_floats(targets):
    with pytest.raises(TspmgError, match="lost its last digits"):
        Graph.from_frames(pd.DataFrame({"source": 1, "target": targets}), {"vertex": [1], "items": ["a"]})


def test_the_last_net():
    chain = pd.DataFrame({"source": range(101), "target": range(1, 102)})
    few, notes, monitor = {"vertex": range(5), "items": ["x"] * 5}, [], Monitor()
    with pytest.raises(TspmgError, match=r"97 of 101 edges name a vertex that has no .* check_input=False"):
        Graph.from_frames(chain, few)
    assert Graph.from_frames(chain, few, check_input=False).read.edges == 4
    titles = {"vertex": range(102), "items": [f"title{number}" for number in range(102)]}
    with pytest.raises(TspmgError, match=r"102 of the 102 cells .* occurs nowhere else.* check_input=False"):
        Graph.from_frames(chain, titles)
    assert Graph.from_frames(chain, titles, check_input=False).read.items == 102
    monitor.note = notes.append
    Graph.from_frames({"vertex": range(101), "target": range(100, 201), "items": ["x"] * 101}, monitor=monitor)
    assert notes == ["100 of 101 edges name a vertex that has no transactions, and are set aside."]


@pytest.mark.parametrize(
    "written",
    [
        lambda: "\n".join(map(json.dumps, WORKS)),
        lambda: json.dumps(WORKS, indent=1),
        lambda: json.dumps({"meta": {"count": 3}, "results": WORKS}, indent=1),
        lambda: "\n".join(json.dumps({"data": [work]}) for work in WORKS),
        lambda: json.dumps({"status": "ok", "message": {"facets": {}, "items": WORKS}}),
        lambda: json.dumps([*WORKS, None]),
        lambda: pd.DataFrame(WORKS).to_parquet(),
        lambda: pd.DataFrame(WORKS).to_csv(),
        lambda: pd.DataFrame(WORKS).assign(concepts=[json.dumps(work["concepts"]) for work in WORKS]).to_csv(),
        lambda: "id,refs,concepts.name\nW1,W2|W3|W9,a|b\nW2,W3,a\nW3,,\n",
        lambda: workbook(
            notes=[["About"]],
            works=[
                ["Export", "", ""],
                ["id", "refs", "concepts.name"],
                ["W1", "W2|W3", "a|b"],
                ["W2", "W3", "a"],
                ["W3", "", ""],
            ],
        ),
    ],
)
def test_one_record_for_each_paper(read, written):
    assert read(written(), **NESTED) == CITATIONS


@pytest.mark.parametrize("frame", [pd.DataFrame(WORKS), pa.Table.from_pylist(WORKS)])
def test_nested_fields(frame):
    assert contents(Graph.from_frames(frame, **NESTED)) == CITATIONS
    deeper = Graph.from_frames(frame, **NESTED | {"items_column": "concepts.field.name"})
    assert contents(deeper)[1] == {"W1": [["f"]], "W2": [[]], "W3": [[]]}
    with pytest.raises(TspmgError, match=r'has a field "nam".*Did you mean "name"'):
        Graph.from_frames(frame, **NESTED | {"items_column": "concepts.nam"})
    with pytest.raises(TspmgError, match=r"holds records.*'concepts\.name'"):
        Graph.from_frames(frame, **NESTED | {"items_column": "concepts"})


def test_columns_that_nobody_asked_for_do_no_harm(read):
    edges, held = '{"source": "a", "target": "b", "type": {"x": 1}}', "vertex,items,time\na,x,noon\nb,y,\n,,later\n"
    assert read(edges, held) == ([("a", "b")], {"a": [["x"]], "b": [["y"]]})


def test_replies(read):
    posts = pd.DataFrame({"id": [1, 2, 3], "reply_to": [None, 1, 1], "tags": ["a; b", "a", "b"]})
    options = {"vertex_column": "id", "target_column": "reply_to", "items_column": "tags", "separator": ";"}
    graph = Graph.from_frames(posts, **options)
    assert read(posts.to_csv(), **options) == contents(graph)
    assert contents(graph)[0] == [("2", "1"), ("3", "1")]
    assert graph.read.vertices_without_transactions == 0


def test_several_files_are_one_table(tmp_path):
    (tmp_path / "part-1.jsonl").write_text("\n".join(map(json.dumps, WORKS[:2])))
    (tmp_path / "part-2.csv").write_text("concepts.name;refs;id\n;;W3\n")
    for given in tmp_path / "part-*", [tmp_path / "part-2.csv", tmp_path / "part-*"]:
        assert contents(Graph.from_files(given, **NESTED)) == CITATIONS
    with pytest.raises(TspmgError, match="There is no file"):
        Graph.from_files(tmp_path / "parts-*")


@pytest.mark.parametrize("write", [nx.generate_graphml, nx.generate_gexf, nx.generate_gml, nx.generate_pajek])
@pytest.mark.parametrize("kind", [nx.MultiDiGraph, nx.Graph])
def test_network_files(read, write, kind):
    network = kind([("a", "b"), ("a", "b"), ("b", "c")])
    nx.set_node_attributes(network, {"a": "x|y", "b": "x", "c": "y"}, "tags")
    text = "\n".join(write(network))
    edges = sorted({*nx.DiGraph(network).edges})
    assert read(text, items_column="tags") == (edges, {"a": [["x", "y"]], "b": [["x"]], "c": [["y"]]})
    assert read(text, LETTERS)[0] == edges


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("%%MatrixMarket matrix coordinate real general\n% note\n3 3 3\n1 2 .5\n3 1 2\n2 3 0\n", "12 31"),
        ("%%MatrixMarket matrix coordinate pattern symmetric\n3 3 1\n3 1\n", "13 31"),
        ('% note\n*Vertices 3\n1 "1"\n2 "2"\n3 "3"\n*Arcs\n1 2\n\n*Edges\n2 3\n', "12 23 32"),
        ("*Vertices 3 1\n1 1\n2 2\n3 O'Brien\n*Matrix\n0 1 0\n0 0 0\n0 0 0\n", "12"),
        (
            '<gexf xmlns="http://www.gexf.net/1.3"><graph><nodes><node id="1"/><node id="2"/></nodes>'
            '<edges><edge source="1" target="2"/></edges></graph></gexf>',
            "12 21",
        ),
        ("*Vertices 3\n*Arcs\n*Edges\n2 3\n", "23 32"),
        (
            'Creator "x"\ngraph\n[ directed 1 node [ id 1 ] node [ id 2 ]' + " edge [ source 1 target 2 ]" * 2 + "]",
            "12",
        ),
    ],
)
def test_networks_that_other_programs_write(read, text, expected):
    assert read(text, "vertex,items\n1,x\n2,x\n3,x\n")[0] == [(*edge,) for edge in expected.split()]


def test_workbooks(read):
    held = [["vertex", "items"], ["007", "a|b"], [2, "NA"]]
    book = workbook(edges=[["source", "target"], ["007", 2]], nodes=held)
    assert read(book, book) == ([("007", "2")], {"007": [["a", "b"]], "2": [["NA"]]})
    with pytest.raises(TspmgError, match="sheets 'old', 'new'"):
        read(book, workbook(old=held, new=held))
    with pytest.raises(TspmgError, match="lost its last digits"):
        read(book, workbook(nodes=[*held, [1234567890123456789, "a"]]))


def test_case():
    cells = ["Deep Learning|STRASSE", "deep learning|Straße"]
    with pytest.raises(TspmgError, match=r"100% .* differ only in case.* fold_case=True"):
        items_of(cells)
    assert items_of(cells, fold_case=True) == [["deep learning", "strasse"]] * 2
    assert items_of(cells, fold_case=False) == [sorted(cell.split("|")) for cell in cells]
    assert items_of(["X|x", *["y|z"] * 99])[0] == ["X", "x"]


def test_synonyms(tmp_path):
    cells, expected = ["CNN|ConvNet|label", "nets|article"], [["label", "net"], ["net"]]
    renames = {"cnn": "convnet", "convnet": "Net", "nets": "net", "article": ""}
    assert items_of(cells, synonyms=renames, fold_case=True) == expected
    (tmp_path / "thesaurus").write_text("label\treplace by\nCNN\tnet\nConvNet\tnet\nnets\tnet\narticle\t\n")
    assert items_of(cells, synonyms=str(tmp_path / "thesaurus")) == expected
    for header in "new,old", "Preferred,Term":
        (tmp_path / "thesaurus").write_text(f"{header}\nnet,CNN\nnet,ConvNet\n{header}\nnet,nets\n")
        assert items_of(cells, synonyms=tmp_path / "thesaurus") == [["article", "net"], ["label", "net"]]
    for text, message in ("a,b\nb,a", "circle"), ("a,b\na,c", "two names for 'a'"), ("a,b,c", "needs two columns"):
        (tmp_path / "thesaurus").write_text(text)
        with pytest.raises(TspmgError, match=message):
            items_of(cells, synonyms=tmp_path / "thesaurus")
