import os
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from graph_contents import contents

import tspmg_neo4j as tspmg
from tspmg_neo4j import Graph, TspmgError
from tspmg_neo4j.graph import saved

EXAMPLE = tspmg.datasets.paper_example()
EMPTY = Graph.from_frames({"source": [], "target": []}, {"vertex": [], "items": []})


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


def test_no_damage_gives_another_graph(path):
    whole, refused = path.read_bytes(), 0
    flips = [whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :] for at in range(len(whole))]
    for damaged in [*flips, *(whole[:end] for end in range(0, len(whole), 50))]:
        path.unlink()
        path.write_bytes(damaged)
        try:
            opened = Graph.open(path)
        except TspmgError:
            refused += 1
        else:  # padding, and the copy of the schema that is not read
            assert (contents(opened), opened.read) == (contents(EXAMPLE), EXAMPLE.read)
    assert refused > len(whole) / 3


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
    ],
)
def test_unsound_arrays_are_refused_despite_a_right_checksum(path, change):
    replace(EXAMPLE, **change).save(path)
    with pytest.raises(TspmgError, match=r"is damaged \((?!its checksum)"):
        Graph.open(path)
