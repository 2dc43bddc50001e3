"""The graphs that benchmarks run on, and their known answers."""

import json
import os
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

import tspmg_neo4j as tspmg
from tspmg_neo4j.graph.edges import Edges

REAL = ("arxiv-hepth", "deezer-hungary", "openflights", "python-peps")


def data_folder():
    if "TSPMG_DATA" not in os.environ:
        raise SystemExit("Set TSPMG_DATA to the folder that holds the real graphs.")
    return Path(os.environ["TSPMG_DATA"])


@cache
def load(name):
    """Return one of `REAL`, `physics-qa`, `physics-qa-askers`, `forum`, `flat`, or one such as `cn2-seed-1`."""
    if name.removesuffix("-terms") in REAL:  # with that ending, its words are read as text
        folder = data_folder() / name.removesuffix("-terms")
        options = {} if name in REAL else {"text_column": "items"}
        return tspmg.Graph.from_files(folder / "edges.csv.gz", folder / "transactions.csv.gz", **options)
    if name.startswith("physics-qa"):
        return physics_qa(data_folder() / "physics-qa", repeating=name.endswith("-askers"))
    if name in ("forum", "flat"):
        return forum() if name == "forum" else flat()
    size, _, seed = name.split("-")
    return getattr(tspmg.datasets, size)(seed=int(seed))


def thinned(graph, share, seed):
    """Return the graph without a share of its edges."""
    rng = np.random.default_rng(seed)

    def thin(edges):
        kept = rng.random(len(edges.targets)) >= share
        return Edges.between(edges.sources[kept], edges.targets[kept], len(graph.names))

    return replace(graph, edges=tuple(map(thin, graph.edges)))


def answer(name, length):
    """Return the true top 100, as pairs of a pattern and its support, and the total."""
    known = json.loads((data_folder() / name / f"top100-length-{length}.json").read_text())
    return [(tuple(map(tuple, row["pattern"])), row["support"]) for row in known["patterns"]], known["total"]


def forum(users=60_000, replies=900_000, posts=500_000, seed=7):
    """A social graph unlike the others: a few huge hubs who also write the most, and mostly mutual edges."""
    rng = np.random.default_rng(seed)
    activity = rng.pareto(1.1, users) + 1
    activity /= activity.sum()
    sources, targets = rng.choice(users, (2, replies), p=activity)
    mutual = rng.random(replies) < 0.6
    owners = np.r_[np.arange(users), rng.choice(users, posts - users, p=activity)]
    post = np.repeat(np.arange(posts), 1 + rng.poisson(3, posts))
    tags = np.where(rng.random(len(post)) < 0.3, owners[post] % 400, (rng.zipf(1.25, len(post)) - 1) % 20_000)
    items = pa.ListArray.from_arrays(np.searchsorted(post, np.arange(posts + 1)), tags)
    edges = {"source": np.r_[sources, targets[mutual]], "target": np.r_[targets, sources[mutual]]}
    return tspmg.Graph.from_frames(pa.table(edges), pa.table({"vertex": owners, "items": items}))


def flat(vertices=50_000, degree=10, items=3000, held=3, size=8, seed=7):
    """A random graph of equally common items, on which bounds prune next to nothing."""
    rng = np.random.default_rng(seed)
    sources, targets = rng.integers(vertices, size=(2, vertices * degree))
    members = rng.integers(items, size=vertices * held * size)
    lists = pa.ListArray.from_arrays(np.arange(0, len(members) + 1, size), members)
    transactions = pa.table({"vertex": np.repeat(np.arange(vertices), held), "items": lists})
    return tspmg.Graph.from_frames(pa.table({"source": sources, "target": targets}), transactions)


def physics_qa(folder, repeating=False):
    """Who helps whom on the site. If `repeating`, it has any length, and a user holds only what they asked."""
    questions, answers = (pd.read_csv(folder / f"{name}.csv.gz", dtype=str) for name in ("questions", "answers"))
    asks = questions[["id", "user", "tags", "created"]].rename(columns={"id": "question"})
    knows = answers[["question", "user"]].dropna().merge(asks.rename(columns={"user": "asker"}))
    helps, asks = knows.dropna(subset="asker"), asks.dropna(subset="user")
    columns = {"source_column": "user", "target_column": "asker", "vertex_column": "user", "items_column": "tags"}
    columns |= {"transaction_key_column": "question", "time_column": "created"}
    if repeating:
        return tspmg.Graph.from_frames(helps, asks, **columns)
    return tspmg.Graph.from_frames([helps], [knows, asks], positions={"helper": "User", "asker": "User"}, **columns)
