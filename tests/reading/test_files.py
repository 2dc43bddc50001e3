import csv
import gzip
import io
import json
import subprocess
import sys
import unicodedata

import pandas as pd
import pytest
from graph_contents import contents
from hypothesis import given
from hypothesis import strategies as st

from tspmg_neo4j import Graph, TspmgError
from tspmg_neo4j.reading.formats import files

EDGES = [["source", "target"], ["007", "NA"], ["NA", "Zoë"], ["Zoë", "Smith, J"], ["Smith, J", "null"]]
TRANSACTIONS = [
    ["vertex", "items"],
    ["007", "deep learning|café|C#"],
    ["007", '5" disk'],
    ["NA", "x, y|1.50"],
    ["Zoë", ""],
    ["Smith, J", "NA"],
    ["null", "a;b"],
]
EXPECTED = (
    sorted(map(tuple, EDGES[1:])),
    {
        "007": [['5" disk'], ["C#", "café", "deep learning"]],
        "NA": [["1.50", "x, y"]],
        "Zoë": [[]],
        "Smith, J": [["NA"]],
        "null": [["a;b"]],
    },
)
NUMBERED = "vertex,items\n1,a\n2,b\n3,c\n"


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


WAYS = {
    "clean": written,
    "semicolons": lambda rows: written(rows, delimiter=";"),
    "tabs": lambda rows: written(rows, delimiter="\t"),
    "bars": lambda rows: written(rows, delimiter="|"),
    "all quoted": lambda rows: written(rows, quoting=csv.QUOTE_ALL),
    "spaces after commas": lambda rows: written(rows, quoting=csv.QUOTE_ALL).replace('","', '",  "'),
    "windows": lambda rows: written(rows, lineterminator="\r\n").encode("utf-8-sig"),
    "old mac": lambda rows: written(rows, lineterminator="\r"),
    "mixed line ends": lambda rows: written(rows).replace("\n", "\r\n", 2).rstrip("\n"),
    "excel's unicode text": lambda rows: written(rows, delimiter="\t").encode("utf-16"),
    "decomposed accents": lambda rows: unicodedata.normalize("NFD", written(rows)),
    "no-break spaces": lambda rows: written(rows).replace(" ", "\xa0"),
    "header case": lambda rows: written([[f" {name.upper()} " for name in rows[0]], *rows[1:]]),
    "commented header": lambda rows: "# " + written(rows),
    "title": lambda rows: 'sep=,\nThe "source and target of each vertex\n\n' + written(rows),
    "padded title": lambda rows: written([["Export", ""], ["", ""], *rows]),
    "empty rows": lambda rows: written([*rows[:2], [], ["  "], ["", ""], *rows[2:], ["", "", ""]]),
    "more columns": lambda rows: written([[number or "", *row[::-1], ""] for number, row in enumerate(rows)]),
    "gzip": lambda rows: gzip.compress(written(rows).encode()),
    "parquet": lambda rows: pd.DataFrame(records(rows)).to_parquet(),
    "json lines": lambda rows: "\n\n".join(map(json.dumps, records(rows))),
}


@pytest.fixture
def read(tmp_path):
    def read(edges, transactions, suffix=".csv", **options):
        paths = [tmp_path / f"edges [1]{suffix}", tmp_path / f"transactions{suffix}"]
        for path, content in zip(paths, (edges, transactions), strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return contents(Graph.from_files(*paths, **options))

    return read


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_gives_one_graph(read, way):
    assert read(WAYS[way](EDGES), written(TRANSACTIONS)) == EXPECTED
    assert read(written(EDGES), WAYS[way](TRANSACTIONS)) == EXPECTED


cell = st.text('ab,"\n #', max_size=6)


@pytest.mark.slow
@given(st.lists(st.tuples(cell, cell), max_size=12), st.integers(16, 60), st.sampled_from([0, csv.QUOTE_ALL]))
def test_rows_may_straddle_blocks(tmp_path_factory, rows, size, quoting):
    rows = [
        ("v", "", "first"),
        *((f"v{name}", items, "\n") if items else (f"v{name}", "x", "") for name, items in rows),
    ]
    folder = tmp_path_factory.mktemp("blocks")
    (folder / "e").write_text("source,target\n")
    (folder / "t").write_text(written([("vertex", "items", "note"), *rows], quoting=quoting))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "BLOCK_CHARACTERS", size)
        graph = Graph.from_files(folder / "e", folder / "t", separator="|")
    frame = pd.DataFrame(rows, columns=["vertex", "items", "note"])
    expected = Graph.from_frames({"source": [], "target": []}, frame, separator="|")
    assert contents(graph) == contents(expected)


@pytest.mark.parametrize(
    "edges",
    [
        "# Directed graph, from source to target\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n",
        "% KONECT\n  1   2 \n#more, later\n2\t3\n",
        "1\t2 # why\n2\t3\n",
        "1,2,0.5\n2,3,0.25\n",
        "1 2 {}\n2 3 {'weight': 2, 'colour': 'red'}\n",
        "source target\n1 2\n2 3\n",
    ],
)
def test_edge_lists(read, edges):
    assert read(edges, NUMBERED)[0] == [("1", "2"), ("2", "3")]


def test_hashtags_are_not_comments(read):
    assert read("# tags\n#a #b\n#b #a\n", "vertex,items\n#a,x\n#b,y\n")[0] == [("#a", "#b"), ("#b", "#a")]


def test_orientation(read):
    assert read("1 2\n", NUMBERED, orientation="UNDIRECTED")[0] == [("1", "2"), ("2", "1")]


def test_one_file_with_no_header_gives_both_tables(read):
    routes, header = "2B,AER,KZN,CR2 320\nS7,KZN,AER,\n", "airline,source,target,items"
    graph = read(routes, routes, edges_header=header, transactions_header=header, vertex_column="source", separator=" ")
    assert graph == ([("AER", "KZN"), ("KZN", "AER")], {"AER": [["320", "CR2"]], "KZN": [[]]})


def test_the_long_form(read):
    rows = "Vertex;Transaction;Item\n1;t1;a|b\n2;t1;c\n;;\n1;t2;a\n1;t1;d\n"
    assert read("1 2\n", rows)[1] == {"1": [["a"], ["a|b", "d"]], "2": [["c"]]}


def test_lists_that_pandas_saved(read):
    frame = pd.DataFrame({"vertex": [1, 1, 2], "items": [["a, b", "it's", "x\\y"], [], ["c"]]})
    from_parquet = pd.read_parquet(io.BytesIO(frame.to_parquet()))
    for saved in (frame.to_csv(), from_parquet.to_csv(), frame.to_parquet()):
        assert read("1 2\n", saved)[1] == {"1": [[], ["a, b", "it's", "x\\y"]], "2": [["c"]]}


def test_json_keeps_names_as_typed(read):
    edges = [{"source": 7, "target": "007"}, {"Source": "2020-01-01", "target": 7.0}]
    rows = '{"vertex": 7, "items": [1, "a"]}\n{"vertex": "007", "items": "b|c"}\n{"vertex": "2020-01-01"}'
    assert read(json.dumps(edges, indent=1), rows, ".json") == (
        [("2020-01-01", "7"), ("7", "007")],
        {"7": [["1", "a"]], "007": [["b", "c"]], "2020-01-01": [[]]},
    )


def test_options_settle_what_is_ambiguous(read):
    assert read(*(written(rows).encode("cp1252") for rows in (EDGES, TRANSACTIONS)), encoding="cp1252") == EXPECTED
    rows = "vertex,items\n1,a;b\n2,b;c\n"
    assert read("1 2\n", rows, separator=";")[1]["1"] == [["a", "b"]]
    printed = 'vertex,items\n1,"[a, b]"\n1,"{1,2}"\n1,[]\n1,"[""x,y""]"\n'
    assert read("1 2\n", printed, separator=",")[1]["1"] == [[], ["1", "2"], ["a", "b"], ["x,y"]]
    assert read("1 2\n", rows, separator="|")[1]["1"] == [["a;b"]]


@pytest.mark.parametrize("end", ["\n", "\n  \n"])
def test_ten_thousand_items(read, end):
    items = sorted(f"a rather long item {number}" for number in range(10_000))
    limit = csv.field_size_limit()
    assert read("1 2\n", f"vertex,items\n1,{'|'.join(items)}{end}")[1] == {"1": [items]}
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize(
    ("edges", "transactions", "message"),
    [
        ("from,to\n1,2\n", NUMBERED, "starts with 'from', 'to'. Choose columns with source_column"),
        ("1 2\n", "1,a\n2,b\n", "give one with transactions_header"),
        ("source,target,source\n1,2,3\n", NUMBERED, '2 columns called "source"'),
        ("source,target\n1,2\n3\n", NUMBERED, "Line 3 .* has 1 of 2 fields"),
        ("source,target\n1,2\n3,\n", NUMBERED, 'Row 2 .* nothing under "target"'),
        ("1 2\n", "Title\nvertex,items\n1,a\n2,b,c\n", "Line 4 .* has 3 of 2 fields. Quote a value"),
        ("1 2\n", 'vertex,items\n1,"a\n2,b\n', "Line 2 .* a quote that is not closed"),
        ("1 2\n", 'vertex,items\n1,"a\n2,"b"\n', "Line 2 .* a quote that is not closed"),
        ("1 2\n", 'vertex,items\n1,a\n2,"b', "Line 3 .* a quote that is not closed"),
        ("1 2\n", "vertex,items\n1,a;b\n2,b;c\n", 'Set separator=";"'),
        ("1 2\n", 'vertex,items\n1,"[a, b]"\n2,"[b, c]"\n', 'Set separator=","'),
        ("1 2\n", "vertex,items,\n1,a,\n2,b,c\n", "Line 3 .* has 3 of 2 fields"),
        ("1 2\n", '{"vertex": 1, "items": ' + "[" * 100_000, "nested too deeply"),
        ("1 2\n3 \uff11\n", NUMBERED, "has '\uff11' where .* has '1'"),
        ("1.0 2.0\n", NUMBERED, "has '1.0' where .* has '1'"),
        ("source,target\n1,2\n2,3\n3,1e+00\n", NUMBERED, r"has '1e\+00' where .* has '1'"),
        ("1 2\n2 0003\n", NUMBERED, "has '0003' where .* has '3'"),
        ("source,target\np1,p2\n", NUMBERED, "has 'p1', 'p2', but .* has '1', '2', '3'"),
        ("", NUMBERED, r'edges \[1\].csv" is empty'),
        ("# nothing\n", NUMBERED, "only comments"),
        ("1 2\n", "vertex,items\n1,café\n".encode("cp1252"), "transactions.csv. is not UTF-8.*cp1252"),
        ("1 2\n", gzip.compress(NUMBERED.encode())[:-9], "Cannot read .*transactions"),
        ("1 2\n", WAYS["parquet"](TRANSACTIONS)[:-9], "Cannot read .*transactions"),
        ("1 2\n", b"PK\x03\x04", "is a damaged or protected workbook"),
        ("1 2\n", '{"vertex": 1, "items": "a"}\n{"vertex": 2,\n', "Line 2 .* is not JSON"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_refusals_name_the_cause(read, edges, transactions, message):
    with pytest.raises(TspmgError, match=message) as refusal:
        read(edges, transactions)
    assert "\n" not in str(refusal.value)


def test_bad_paths_and_options(read, tmp_path):
    with pytest.raises(TspmgError, match="no encoding"):
        read("1 2\n", NUMBERED, encoding="klingon")
    with pytest.raises(TspmgError, match="edges_header has 3 names"):
        read("1 2\n", NUMBERED, edges_header=["source", "target", "weight"])
    with pytest.raises(TspmgError, match=r'Did you mean "transactions\.csv"'):
        Graph.from_files(tmp_path / "transaction.csv", tmp_path)
    with pytest.raises(TspmgError, match="Cannot read"):
        Graph.from_files(tmp_path, tmp_path)


def test_a_real_graph_has_its_published_counts_and_needs_no_numba(data):
    script = "import sys, tspmg_neo4j as t; print(*vars(t.Graph.from_files(*sys.argv[1:]).read).values(), 'numba' in sys.modules)"  # noqa: E501
    paths = [data / "arxiv-hepth" / f"{name}.csv.gz" for name in ("edges", "transactions")]
    printed = subprocess.check_output([sys.executable, "-c", script, *paths], text=True)
    assert printed == "29555 352768 154572 31401 0 0 0 0 0 0 False\n"
