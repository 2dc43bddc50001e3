import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from graph_contents import contents, path_contents

import tspmg_neo4j as tspmg
from tspmg_neo4j import Graph, TspmgError
from tspmg_neo4j.answers import Origin
from tspmg_neo4j.graph import codec, saved
from tspmg_neo4j.graph.build import build_graph
from tspmg_neo4j.graph.chains import Chain, Links
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.graph.hierarchy import broadened
from tspmg_neo4j.graph.passages import Passages
from tspmg_neo4j.graph.transactions import Ancestors

EXAMPLE = tspmg.datasets.paper_example()
EMPTY = Graph.from_frames({"source": [], "target": []}, {"vertex": [], "items": []})
USERS = {"vertex": [1, 2], "items": ["a", "b"], "transaction_key": ["q", None], "year": [2020, None]}
PATHS = Graph.from_frames(
    [{"source": [1, 2], "target": [2, 1]}] * 3,
    [USERS, {"vertex": [1, 2], "items": ["c", "a"], "transaction_key": ["q", "r"]}, USERS, USERS],
    positions={"a": "User", "b": "Post", "c": "User", "d": "User"},
    time_column="year",
)


def rich_graph():
    """Two vertices, with everything that only the third format holds."""
    table = replace(codec.decode(pa.array(["a", "b"])), from_text=np.array([True, False]))
    ends = np.int32([0, 1])
    graph = build_graph(pa.array(["v", "w"]), [(ends, ends[::-1], np.array([2.5, 4]))], [(ends, table)])
    inward = Links(ends, np.int32([2, 2]), ends, np.array([1.0, 2.0]))
    passages = Passages(2, pa.array(["User:7"], TEXT), (Chain((inward, inward.turned()), ((0, 1),)),))
    origin = Origin("a view", labels=("Question",), relationships=("<-[:ASKED]-()-[:ASKED]->",), weighted=True)
    return Graph.of(replace(broadened(graph, ["a"], ["top"]), passages=passages, origin=origin))


RICH = rich_graph()
[CHAIN] = RICH.passages.chains


@pytest.fixture
def path(tmp_path):
    EXAMPLE.save(tmp_path / "example.tspmg")
    return tmp_path / "example.tspmg"


@pytest.mark.parametrize("graph", [EXAMPLE, EMPTY, tspmg.datasets.syn2()], ids=repr)
def test_a_graph_comes_back_mapped_and_outlives_its_file(path, graph):
    graph.save(path)
    allocated = pa.total_allocated_bytes()
    opened = Graph.open(path)
    assert pa.total_allocated_bytes() <= allocated
    assert not opened.transactions.members.flags.writeable
    EXAMPLE.save(path)
    assert (contents(opened), opened.read) == (contents(graph), graph.read)


def test_positions_keys_times_and_origin_come_back(path):
    PATHS.save(path)
    opened = Graph.open(path)
    assert opened.equals(PATHS)
    assert path_contents(opened) == path_contents(PATHS)
    assert (opened.positions, opened.kinds, opened.origin) == (PATHS.positions, PATHS.kinds, PATHS.origin)
    assert opened.transactions.keys.tolist() == [0, -1, 0, -1]
    assert opened.transaction_offsets[0] is opened.transaction_offsets[2] is opened.transaction_offsets[3]


def test_the_first_format_opens_whole_and_without_pandas():
    old = Path(__file__).with_name("format-1.tspmg")  # the paper's example, as version 0.1.0 saved it
    assert (contents(Graph.open(old)), Graph.open(old).read) == (contents(EXAMPLE), EXAMPLE.read)
    script = "import sys, tspmg_neo4j as t; t.Graph.open(sys.argv[1]); print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script, old], text=True) == "False\n"


def test_the_second_format_opens_whole():
    opened = Graph.open(Path(__file__).with_name("format-2.tspmg"))  # PATHS, as version 0.2.0 saved it
    assert opened.equals(PATHS)
    assert (path_contents(opened), opened.read) == (path_contents(PATHS), PATHS.read)
    assert (opened.positions, opened.kinds) == (PATHS.positions, PATHS.kinds)
    assert opened.origin.description == "tables in memory"


def test_weights_ancestors_text_and_passed_nodes_come_back(path):
    RICH.save(path)
    opened = Graph.open(path)
    assert opened.equals(RICH)
    assert opened.origin == RICH.origin
    assert opened.edges[0].weights.tolist() == [2.5, 4]
    assert opened.transactions.ancestors.of(0).tolist() == [2]
    assert opened.transactions.sizes.tolist() == [1, 1]
    assert opened.transactions.from_text.tolist() == [True, False, False]
    assert opened.passages.names.to_pylist() == ["User:7"]
    assert opened.weight_through(0, opened.edges[0].weights).tolist() == [0, 0, 6.5]


def test_a_span_of_time_is_not_stored_as_the_whole(path):
    span = PATHS.between(2020, 2021)
    for store in (lambda: span.save(path)), span.to_frames:
        with pytest.raises(TspmgError, match="only for questions"):
            store()


def test_an_opened_graph_is_mined(path):
    assert tspmg.mine(Graph.open(path), 3, 9).rows == tspmg.mine(EXAMPLE, 3, 9).rows


def test_nothing_else_is_overwritten_or_opened(tmp_path):
    (tmp_path / "notes").write_text("mine")
    (tmp_path / "empty").touch()
    with pa.ipc.new_file(tmp_path / "table", pa.schema({"names": pa.string()})):
        pass
    before = {other: other.read_bytes() for other in tmp_path.iterdir()}
    for other in before:
        with pytest.raises(TspmgError, match="left alone"):
            EXAMPLE.save(other)
        with pytest.raises(TspmgError, match="not a saved graph"):
            Graph.open(other)
    with pytest.raises(TspmgError, match="left alone"):
        EXAMPLE.save(tmp_path)
    with pytest.raises(TspmgError, match="Cannot write"):
        EXAMPLE.save(tmp_path / "missing" / "graph")
    assert {other: other.read_bytes() for other in tmp_path.iterdir()} == before


def test_a_failed_save_keeps_the_old_graph(path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(TspmgError, match="No space left"):
        EMPTY.save(path)
    assert list(path.parent.iterdir()) == [path]
    assert contents(Graph.open(path)) == contents(EXAMPLE)


def test_an_unknown_version_is_named(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(saved, "FORMAT_VERSION", 7)
        EXAMPLE.save(path)
    with pytest.raises(TspmgError, match="format version '7'"):
        Graph.open(path)


@pytest.mark.slow
def test_no_damage_gives_another_graph(path):
    PATHS.save(path)
    whole, refused = path.read_bytes(), 0
    flips = [whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :] for at in range(0, len(whole), 3)]
    for damaged in [*flips, *(whole[:end] for end in range(0, len(whole), 50))]:
        path.unlink()
        path.write_bytes(damaged)
        try:
            opened = Graph.open(path)
        except TspmgError:
            refused += 1
        else:  # padding, and the copy of the schema that is not read
            assert (path_contents(opened), opened.read, opened.origin) == (
                path_contents(PATHS),
                PATHS.read,
                PATHS.origin,
            )
            assert opened.equals(PATHS)
    assert refused > len(flips) / 3


@pytest.mark.parametrize(
    "change",
    [
        *(
            {"edges": (EXAMPLE.edges[0]._replace(targets=np.int32([first, 2, last])),)}
            for first, last in [(1, 4), (-1, 3), (0, 3)]
        ),
        *(
            {"edges": (EXAMPLE.edges[0]._replace(offsets=np.int64(offsets)),)}
            for offsets in ([0, 2, 1, 3, 3], [0, 1, 2, 3])
        ),
        {"transaction_offsets": (np.int64([0, 3, 3, 7, 8]),)},
        {"transaction_offsets": (np.int64([0, 3, 5, 7, 9]),)},
        {"transactions": replace(EXAMPLE.transactions, members=EXAMPLE.transactions.members[::-1].copy())},
        {"transactions": replace(EXAMPLE.transactions, items=EXAMPLE.transactions.items[:3])},
        {"transactions": replace(EXAMPLE.transactions, items=EXAMPLE.transactions.items[::-1])},
        {"transactions": replace(EXAMPLE.transactions, keys=np.int32([0, 0]))},
        {"transactions": replace(EXAMPLE.transactions, keys=np.full(8, -2, np.int32))},
        {"transactions": replace(EXAMPLE.transactions, times=np.zeros(9, np.int64))},
        {"positions": ("a", "b"), "kinds": ("A", "A")},
        vars(PATHS) | {"edges": PATHS.edges[::-1]},
        vars(PATHS) | {"kinds": (1, 2, 1, 1)},
        vars(PATHS) | {"transaction_offsets": tuple(own.copy() for own in PATHS.transaction_offsets)},
        *(
            vars(RICH) | {"edges": (RICH.edges[0]._replace(weights=np.array(weights)),)}
            for weights in ([1.5], [1.5, 0], [1.5, np.inf])
        ),
        *(
            vars(RICH) | {"transactions": replace(RICH.transactions, **change)}
            for change in (
                {"from_text": np.ones(2, bool)},
                {"own_sizes": np.int32([1, 2])},
                {"ancestors": Ancestors(np.int64([0, 1, 1, 1]), np.int32([3]))},
                {"ancestors": Ancestors(np.int64([0, 1, 1, 1]), np.int32([0]))},
            )
        ),
        *(
            vars(RICH) | {"passages": replace(RICH.passages, chains=(chain,))}
            for chain in (CHAIN._replace(clashes=((0, 2),)), CHAIN.renumbered(np.int32([0, 1, 3])))
        ),
    ],
)
def test_unsound_arrays_are_refused_despite_a_right_checksum(path, change):
    replace(EXAMPLE, **change).save(path)
    with pytest.raises(TspmgError, match=r"is damaged \((?!its checksum)"):
        Graph.open(path)
