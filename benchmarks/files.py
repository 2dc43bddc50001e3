"""Reading files of CN2's size against pyarrow alone, and the memory needed to read ten times as much."""

import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

import tspmg_neo4j as tspmg
from benchmarks.graphs import load
from benchmarks.targets import Targets, timed

FORMATS = {
    "Parquet": (parquet.ParquetWriter, parquet.read_table),
    "CSV": (partial(csv.CSVWriter, write_options=csv.WriteOptions(quoting_style="none")), csv.read_csv),
    "quoted CSV": (csv.CSVWriter, csv.read_csv),
}


def numbered(table):
    return table.cast(pa.schema({name: pa.string() if name == "items" else pa.int64() for name in table.column_names}))


def write(tables, folder, writer, copies=1):
    """Write the tables with integer vertex names, as many disjoint copies of the graph."""
    paths = [Path(folder, "edges"), Path(folder, "transactions")]
    vertices = pc.max(tables[1]["vertex"]).as_py() + 1
    for table, path in zip(tables, paths, strict=True):
        with writer(path, table.schema) as file:
            for copy in range(copies):
                shifted = [pc.add(ids, copy * vertices) if ids.type == pa.int64() else ids for ids in table.columns]
                file.write(pa.table(shifted, table.schema.names))
    return paths


def peer(read, edges, transactions):
    return len(read(edges)), len(pc.split_pattern(read(transactions)["items"], "|"))


def read_afresh(paths):
    graph, seconds = timed(lambda: tspmg.Graph.from_files(*paths))
    return graph.read, seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if psutil.MACOS else 1024)


def main():
    with Targets() as targets, tempfile.TemporaryDirectory() as folder:
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            fresh.submit(int).result()  # started now, as a child inherits the peak memory of its parent
            graph = load("cn2-seed-1")
            tables = [numbered(pa.table(frame)) for frame in graph.to_frames()]
            for name, (writer, reader) in FORMATS.items():
                paths = write(tables, folder, writer)
                _, theirs = timed(partial(peer, reader, *paths), 5)
                read, ours = timed(partial(tspmg.Graph.from_files, *paths), 5)
                targets.holds(f"CN2 from {name}: all is read", read.read == graph.read)
                targets.at_most(f"CN2 from {name}: time / pyarrow's", ours / theirs, 3, f"{ours:.2f} s, {theirs:.2f} s")

            saved = Path(folder, "saved")
            _, saving = timed(partial(graph.save, saved))
            _, opening = timed(partial(tspmg.Graph.open, saved), 3)
            print(f"CN2 saved in {saving:.2f} s as {saved.stat().st_size / 1e6:.0f} MB, and opened in {opening:.2f} s")

            read, seconds, peak = fresh.submit(read_afresh, write(tables, folder, parquet.ParquetWriter, 10)).result()
        targets.holds("10 × CN2 from Parquet: all is read", read.transactions == 10 * graph.read.transactions)
        targets.at_most("10 × CN2 from Parquet: peak GB", peak / 1e9, 4, f"{seconds:.1f} s")


if __name__ == "__main__":
    main()
