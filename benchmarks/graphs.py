"""The graphs that benchmarks run on, and their known answers."""

import json
import os
from functools import cache
from pathlib import Path

import tspmg_neo4j as tspmg

REAL = ("arxiv-hepth", "deezer-hungary", "openflights", "python-peps")


def data_folder():
    if "TSPMG_DATA" not in os.environ:
        raise SystemExit("Set TSPMG_DATA to the folder that holds the real graphs.")
    return Path(os.environ["TSPMG_DATA"])


@cache
def load(name):
    """Return one of `REAL`, or a look-alike such as `cn2-seed-1`."""
    if name in REAL:
        folder = data_folder() / name
        return tspmg.Graph.from_files(folder / "edges.csv.gz", folder / "transactions.csv.gz")
    size, _, seed = name.split("-")
    return getattr(tspmg.datasets, size)(seed=int(seed))


def answer(name, length):
    """Return the true top 100, as pairs of a pattern and its support, and the total."""
    known = json.loads((data_folder() / name / f"top100-length-{length}.json").read_text())
    return [(tuple(map(tuple, row["pattern"])), row["support"]) for row in known["patterns"]], known["total"]
