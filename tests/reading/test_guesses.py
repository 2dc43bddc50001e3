"""Cells that could be read in two ways are read as the options say, or refused with the option to set."""

import pandas as pd
import pytest
from graph_contents import contents

from tspmg_neo4j import Graph, TspmgError

CITED = "Roe B, 2001, DOI 10.1/b; Poe C, 1999, DOI 10.1/c; Zoe D, 1950, OLD BOOK"
PAPERS = {"vertex": ["10.1/a", "10.1/b", "10.1/c"], "items": ["x"] * 3, "target": [CITED, "", None]}
CITES = [("10.1/a", "10.1/b"), ("10.1/a", "10.1/c")]


def edges_to(targets, vertices, **options):
    edges = {"source": ["s"] * len(targets), "target": targets}
    graph = Graph.from_frames(edges, {"vertex": ["s", *vertices], "items": ["x"] * (len(vertices) + 1)}, **options)
    return [target for _, target in contents(graph)[0]]


def items_of(cells, **options):
    return contents(Graph.from_frames({"vertex": [1] * len(cells), "items": cells}, **options))[1]["1"]


def test_the_separator_of_items_splits_no_target():
    assert edges_to(["New York", "North York", "Rome"], ["York", "Rome"], separator=" ") == ["Rome"]
    assert edges_to(["a|b"], ["a", "b"], separator=";") == ["a", "b"]
    for mark in (",", ";", "/"):
        with pytest.raises(TspmgError, match=f'target_separator="{mark}"'):
            edges_to([f"New{mark}York"], ["York"], separator=mark)
        assert edges_to([f"New{mark}York"], ["York"], separator=mark, check_input=False) == []
        assert edges_to([f"New{mark}York"], ["York"], target_separator=mark) == ["York"]


@pytest.mark.parametrize(
    "pattern", [r"10\.\d+/[^\s;]+", r"DOI ([^;]+)", r"(?i)doi (?:x )?(\S+?)(?:;|$)", r"(?:10[^;]*)?"]
)
def test_target_pattern(pattern):
    papers = PAPERS | {"target": [CITED.partition("; Zoe")[0], "", None]}
    assert contents(Graph.from_frames(papers, target_pattern=pattern))[0] == CITES


def test_target_pattern_in_lists_and_in_a_table_of_edges():
    vertices = PAPERS["vertex"]
    for targets in ([CITED, "No DOI"], [CITED.split("; ")]):
        assert edges_to(targets, vertices, target_pattern=r"10\.[^;]+") == vertices[1:]
    assert edges_to([CITED.upper()], vertices, target_pattern=r"10\.[^;]+", fold_case=True) == vertices[1:]


def test_target_pattern_never_backtracks():
    assert edges_to(["a" * 100_000, "aab"], ["aab"], target_pattern="(?:a+)+b") == ["aab"]


@pytest.mark.parametrize("options", [{}, {"separator": ";"}, {"target_separator": ";"}, {"target_separator": " "}])
def test_the_advice_for_references_leads_to_target_pattern(options):
    with pytest.raises(TspmgError, match="Set target_pattern"):
        Graph.from_frames(PAPERS, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target_pattern": "(10"}, "is not a regular expression"),
        ({"target_pattern": "(?<=DOI )10"}, "is not a regular expression"),
        ({"target_pattern": "(DOI) (10)"}, "several groups"),
        ({"target_pattern": "PMID"}, "matches nothing .* 'Roe B"),
        ({"target_pattern": "10", "target_separator": ";"}, "not both"),
    ],
)
def test_bad_target_patterns(options, message):
    with pytest.raises(TspmgError, match=message):
        Graph.from_frames(PAPERS, **options)


@pytest.mark.parametrize("mark", [" ", ",", ";"])
@pytest.mark.parametrize("singles", [["cats"], ["cats", "fish", "horses"], ["dogs", "ants", "bees", "cows", "eels"]])
def test_a_few_lists_that_fill_most_cells(mark, singles):
    cells = [f"cats{mark}dogs"] * 30 + [f"birds{mark}fish"] * 30 + singles
    with pytest.raises(TspmgError, match=f'separator="{mark}"'):
        items_of(cells)
    assert items_of(cells, separator=mark).count(["cats", "dogs"]) == 30


@pytest.mark.parametrize("cells", [['c("a", "b")'], ['c("a", "b")', "x", "y", "z", "character(0)"], ["c(1, 2)", "3"]])
def test_vectors_of_r_are_refused(cells):
    with pytest.raises(TspmgError, match='separator=","'):
        items_of(cells)


def test_vectors_of_r_as_targets():
    with pytest.raises(TspmgError, match='target_separator=","'):
        edges_to(['c("a", "b")'], ["a", "b"])


@pytest.mark.parametrize(
    "twins",
    [
        ("0704.0010", "704.001"),
        ("1704.0010", "1704.001"),
        ("007", "7"),
        ("03.1", "3.1"),
        ("+7", "7"),
        ("1,234", "1234"),
    ],
)
@pytest.mark.parametrize("is_linked", [False, True])
def test_one_number_in_two_ways(twins, is_linked):
    for vertex, target in (twins, twins[::-1]):
        with pytest.raises(TspmgError, match="in two ways"):
            edges_to([target, vertex] if is_linked else [target], [vertex])


def test_long_numbers_with_zeros_in_front_are_not_one():
    assert edges_to(["0012345678901234567890"], ["0012345678901234567891"]) == []


@pytest.mark.parametrize(
    "columns", [["title", "note", "vertex", "items"], ["vertex", "title", "note", "items", "year"]]
)
def test_a_title_that_opens_with_a_quote(saved, columns):
    row = {"vertex": "1", "title": '"Open', "note": 'a 5" disk', "items": "a", "year": "2020"}
    [path] = saved("\t".join(columns) + "\n" + "\t".join(row[column] for column in columns) + "\n")
    with pytest.raises(TspmgError, match=r"Line 2 .* quotes=False"):
        Graph.from_files(path)
    assert contents(Graph.from_files(path, quotes=False))[1] == {"1": [["a"]]}


@pytest.mark.parametrize(
    ("text", "call"),
    [
        ("TY  - JOUR\nTI  - T\n", "rispy.load"),
        ("@article{key,\n title={T}\n}", "bibtexparser.parse_file"),
        ('<?xml version="1.0"?><posts/>', "pandas.read_xml"),
        ('<posts>\n  <row Id="1"/>\n</posts>', "pandas.read_xml"),
    ],
)
def test_a_refusal_names_the_call_that_makes_a_frame(saved, text, call):
    with pytest.raises(TspmgError, match=f"{call}.* makes a frame"):
        Graph.from_files(*saved(text))


def test_the_call_for_xml_works(saved):
    [path] = saved('<posts><row vertex="007" items="a|b"/></posts>')
    with pytest.raises(TspmgError) as refusal:
        Graph.from_files(path)
    call = str(refusal.value).partition("With pandas, ")[2].partition(" makes")[0]
    assert contents(Graph.from_frames(eval(call, {"pandas": pd, "path": path})))[1] == {"007": [["a", "b"]]}


def test_vectors_of_r_are_read_with_that_advice():
    assert items_of(['c("a", "b, c")', "d", "character(0)"], separator=",") == [[], ["a", "b, c"], ["d"]]
    assert edges_to(['c("a", "b")'], ["a", "b"], target_separator=",") == ["a", "b"]
