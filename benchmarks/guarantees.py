"""Whether sampled answers keep their promises, against exact answers on real graphs.

python -m benchmarks.guarantees [PART ...] [--graph NAME] [--guide GUIDE] [--seeds 40] [--samples 20000]

The parts `coverage` and `heavy` end with the tables of docs/sampling.md. No figure here depends on timing.
"""

import argparse
from contextlib import nullcontext, suppress
from functools import cache, partial
from itertools import product
from unittest.mock import patch

import numpy as np
import pandas as pd

import tspmg_neo4j as tspmg
from benchmarks import graphs
from benchmarks.targets import Targets
from tspmg_neo4j.planning import plan
from tspmg_neo4j.sampling.intervals import Estimates
from tspmg_neo4j.sampling.memory import GraphSource

GRAPHS = ("arxiv-hepth", "deezer-hungary", "openflights")
GUIDES = ("sequences", "paths", "distance")
LENGTH = 2
K = 100
LAST = 10


class Steered:
    """A graph that `mine` takes for a view, so that its tables are computed once for all seeds."""

    positions = ()
    samples_in_place = True
    project = NotImplemented
    memory_needed = NotImplemented
    missing_items = NotImplemented

    def __init__(self, graph):
        self._source = cache(partial(GraphSource, graph))

    def walk_source(self, length, guide, *_):
        return nullcontext(self._source(length, guide))


def sampled(graph, length, k, seed, **options):
    return tspmg.mine(graph, length, k, method="sample", random_seed=seed, concurrency=1, **options)


def frequencies(result):
    return {row["pattern"]: row["frequency"] for row in result.rows}


def table_row(*cells):
    return f"| {' | '.join(map(str, cells))} |"


def print_table(headings, rows):
    print("", table_row(*headings), table_row(*["---"] * len(headings)), *rows, "", sep="\n", flush=True)


def sampled_rows(steered, length, seed, **options):
    """Return a sample's rows. `reach` is that of a plain interval: 1.96 standard errors, by the delta method."""
    with patch.object(Estimates, "of", side_effect=Estimates.of) as spy:
        result = sampled(steered, length, K, seed, **options)
    rows = result.to_pandas()
    rows["seed"] = seed
    rows["effective"] = result.effective_samples / result.samples
    rows["last"] = rows["rank"] > len(rows) - LAST
    without_heavy_share = spy.call_args.args[:4]
    rows["reach"] = 1.96 * Estimates.of(*without_heavy_share).errors
    return rows


def judged_rows(graph, length, seeds, weighting="sequences", **options):
    """Return the rows of many samples, each with its `true` frequency and whether each kind of interval holds it."""
    steered = Steered(graph)
    runs = [sampled_rows(steered, length, seed, weighting=weighting, **options) for seed in range(seeds)]
    rows = pd.concat([run for run in runs if len(run)] or runs[:1], ignore_index=True)
    truth = frequencies(tspmg.support(graph, set(rows["pattern"]), weighting=weighting)) if len(rows) else {}
    rows["true"] = [truth[pattern] for pattern in rows["pattern"]]
    rows["held"] = (rows["low"] <= rows["true"]) & (rows["true"] <= rows["high"])
    rows["plainly_held"] = (rows["frequency"] - rows["true"]).abs() <= rows["reach"]
    return rows


def coverage_text(rows):
    return f"{rows['held'].mean():.1%} ({rows['plainly_held'].mean():.1%})"


def coverage(targets, asked):
    table = []
    for name, guide in product([asked.graph] if asked.graph else GRAPHS, [asked.guide] if asked.guide else GUIDES):
        rows = judged_rows(graphs.load(name), LENGTH, asked.seeds, guide=guide, samples=asked.samples)
        last = rows[rows["last"]]
        about = f"{name}, {guide}:"
        targets.at_least(f"{about} coverage", rows["held"].mean(), 0.93)
        targets.at_least(f"{about} coverage of the last {LAST}", last["held"].mean(), 0.93)
        # Around a frequency of almost 1, a plain interval shrinks to nothing and is no yardstick.
        measurable = rows[(1 - rows["frequency"]) * rows["effective"] * asked.samples >= 20]
        widths = (measurable["high"] - measurable["low"]) / (2 * measurable["reach"])
        if guide == "sequences":  # under the others, the allowance for heavy walks depends on the graph
            worst = widths.groupby(measurable["rank"]).mean().max()
            targets.at_most(f"{about} width over plain, at the worst rank", worst, 2)
        top, total = graphs.answer(name, LENGTH)
        outside = rows["true"] < top[-1][1] / total * (1 - 1e-12)
        wrong_runs = rows["seed"][rows["certain"] & outside].nunique()
        detail = f"{rows['certain'].sum() / asked.seeds:.0f} rows are certain"
        targets.at_most(f"{about} runs with a wrongly certain row", wrong_runs / asked.seeds, 0.05, detail)
        figures = [f"{rows['effective'].mean():.0%}", coverage_text(rows), coverage_text(last), f"{widths.mean():.2f}"]
        table.append(table_row(name, f"`{guide}`", *figures))
    print_table(["graph", "guide", "effective size", "coverage", "of the last ten", "width"], table)


def users_of_physics_qa():
    """One graph of users, each of whom holds the tags of all the questions that they asked or answered."""
    folder = graphs.data_folder() / "physics-qa"
    questions = pd.read_csv(folder / "questions.csv.gz", dtype=str).rename(columns={"id": "question", "user": "asker"})
    answers = pd.read_csv(folder / "answers.csv.gz", dtype=str)[["question", "user"]].dropna().merge(questions)
    asks = questions.dropna(subset="asker").rename(columns={"asker": "user"})
    held = pd.concat([answers[["user", "tags"]], asks[["user", "tags"]]])
    columns = {"source_column": "user", "target_column": "asker", "vertex_column": "user", "items_column": "tags"}
    return tspmg.Graph.from_frames(answers.dropna(subset="asker"), held, **columns)


def busy_users(tail, users=3000, seed=1):
    """Users have Pareto-distributed numbers of transactions, up to 4,000, and each has a favourite item."""
    rng = np.random.default_rng(seed)
    sizes = np.minimum(1 + rng.pareto(tail, users), 4000).astype(int)
    sources, targets = rng.choice(users, (2, 6 * users), p=np.sqrt(sizes) / np.sqrt(sizes).sum())
    owners = np.repeat(np.arange(users), sizes)
    favourites = rng.integers(8, size=users)
    items = np.where(rng.random(len(owners)) < 0.5, favourites[owners], (rng.zipf(1.5, len(owners)) - 1) % 8)
    return tspmg.Graph.from_frames({"source": sources, "target": targets}, {"vertex": owners, "items": items})


def heavy(targets, asked):
    """At 1 hop and the default size, where a few users hold thousands of transactions and the guide ignores that."""
    table = []
    seeds = max(1, asked.seeds // 4)
    for name, graph in (("physics-qa, as one graph of users", users_of_physics_qa()), ("generated", busy_users(0.9))):
        for weighting, guide in (("sequences", "paths"), ("paths", "sequences")):
            rows = judged_rows(graph, 1, seeds, weighting, guide=guide, max_items=1)
            targets.at_least(f"{name}, {guide}: coverage", rows["held"].mean(), 0.95)
            figures = [f"{rows['effective'].mean():.2%}", f"{len(rows) / seeds:.0f}", coverage_text(rows)]
            table.append(table_row(name, f"`{weighting}`", f"`{guide}`", *figures))
    print_table(["graph", "weighting", "guide", "effective size", "rows", "coverage"], table)


def acyclic(graph):
    edges, transactions = graph.to_frames()
    return tspmg.Graph.from_frames(edges[edges["source"] > edges["target"]], transactions)


def by_sampling(question, graph, length):
    """Follow the default plan from its second step on, with a quarter of the samples. `None` is a refusal."""
    with patch.object(plan, "_EXACT", 0), suppress(tspmg.TooLargeError, tspmg.TimeLimitError):
        return question(graph, length, samples=200_000, time_limit=30, random_seed=length)


def long(targets, asked):
    """At 4 to 8 hops. `support` gives the truth: exactly with few cycles, and else from walk counts, to about 2%."""
    questions = {
        "mine": tspmg.mine,
        "leverage": partial(tspmg.mine, rank_by="leverage", max_items=1),
        "discover": tspmg.discover,
    }
    held = {True: [], False: []}  # by whether the truth is exact
    worst = 1.0
    for length, name in product((4, 8, 6), [asked.graph] if asked.graph else (*graphs.REAL, "random")):
        whole = graphs.flat(5000, 8, 30, 2, 3) if name == "random" else graphs.load(name)
        for kind, graph in (("acyclic", acyclic(whole)), ("as it is", whole)):
            counts = []
            for label, question in questions.items():
                result = by_sampling(question, graph, length)
                counts.append(f"{label} {'refused' if result is None else len(result)}")
                if not result or result.exact:
                    continue
                truth = tspmg.support(graph, result, random_seed=0)
                for row, true in zip(result.rows, truth.rows, strict=True):
                    held[truth.exact].append(row["low"] <= true["high"] and true["low"] <= row["high"])
                    worst = max(worst, row["low"] / true["frequency"], true["frequency"] / row["high"])
            print(f"     {name}, {kind}, {length} hops: rows of {', '.join(counts)}", flush=True)
    for exact, what in ((True, "hold the exact truth"), (False, "meet the interval of an estimated truth")):
        targets.at_least(f"intervals that {what}", np.mean(held[exact]), 0.93, f"of {len(held[exact]):,}")
    targets.at_most("the worst miss, as a factor", worst, 3)


def epsilon(targets, asked):
    """At 1 hop, over the patterns that could err so much."""
    for name, graph, guides, goal in (
        ("SYN2", tspmg.datasets.syn2(1), GUIDES, 0.05),
        ("openflights", graphs.load("openflights"), GUIDES[:1], 0.05),
    ):
        # A pattern below epsilon / 2 both in truth and in the sample cannot be off by that much.
        truth = frequencies(tspmg.mine(graph, 1, min_frequency=goal / 8))
        steered = Steered(graph)
        for guide in guides:
            errors = []
            for seed in range(asked.seeds):
                result = sampled(steered, 1, None, seed, guide=guide, epsilon=goal, min_frequency=goal / 8)
                found = frequencies(result)
                # Where one of the two is below the threshold, take the worse end of its range.
                errors.append(max(abs(truth.get(pattern, 0) - found.get(pattern, 0)) for pattern in {*truth, *found}))
            detail = f"{result.samples:,} samples; the largest error is at most {max(errors):.4f}"
            failures = np.mean(np.array(errors) >= goal / 2)
            targets.at_most(f"{name}, {guide}: failures of epsilon={goal}", failures, 0.05, detail)


def mean_error(graph, truth, length, seeds, **options):
    """The paper's mean estimation error over the patterns of `truth`, averaged over seeds."""
    runs = (sampled(graph, length, 4 * len(truth), seed, **options) for seed in range(seeds))
    return np.mean([tspmg.mean_estimation_error(truth, result) for result in runs])


def errors(targets, asked):
    graph = graphs.load("openflights")
    truth = tspmg.mine(graph, LENGTH, K)
    steered = Steered(graph)
    seeds = asked.seeds
    sizes = (5_000, 20_000, 80_000)
    ours = [mean_error(steered, truth, LENGTH, seeds, samples=size) for size in sizes]
    slope = np.polyfit(np.log(sizes), np.log(ours), 1)[0]
    detail = f"slope {slope:.3f}; " + ", ".join(
        f"{size:,}: {error:.2e}" for size, error in zip(sizes, ours, strict=True)
    )
    targets.at_most("openflights: distance of the error's slope from -1/2", abs(slope + 0.5), 0.05, detail)
    theirs = mean_error(steered, truth, LENGTH, seeds, samples=sizes[2], guide="paths")
    detail = f"{ours[1]:.2e} at {sizes[1]:,}, {theirs:.2e} at {sizes[2]:,}"
    targets.at_most("openflights: error over that of 4 times as many uniform paths", ours[1] / theirs, 1, detail)


def bound(targets, _):
    graph = graphs.load("arxiv-hepth")
    a = tspmg.paper_a(graph, LENGTH)
    ours = tspmg.hoeffding_samples(graph, LENGTH, 0.01)
    theirs = tspmg.theorem8_samples(0.01, 0.05, a, len(graph.transactions.items), LENGTH)
    detail = f"a = {a:.4f}; epsilon=0.01 needs {ours:,} against {theirs:.3g}"
    targets.at_least("arxiv-hepth: Theorem 8's size over the default bound", theirs / ours, 100_000, detail)


PARTS = {part.__name__: part for part in (coverage, heavy, long, epsilon, errors, bound)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--graph", choices=(*graphs.REAL, "random"), help="for coverage and long")
    parser.add_argument("--guide", choices=GUIDES, help="for coverage")
    parser.add_argument("--samples", type=int, default=20_000, help="for coverage")
    parser.add_argument("--seeds", type=int, default=40)
    arguments = parser.parse_args()
    if unknown := {*arguments.parts} - {*PARTS}:
        parser.error(f"no part is called {', '.join(unknown)}")
    with Targets() as table:
        for part in arguments.parts or PARTS:
            PARTS[part](table, arguments)
