"""Whether sampled answers keep their promises, against exact answers on real graphs.

python -m benchmarks.guarantees [PART ...] [--graph NAME] [--guide GUIDE] [--seeds 200] [--samples 20000]
"""

import argparse
from contextlib import nullcontext, suppress
from functools import cache, partial
from itertools import product
from unittest.mock import patch

import numpy as np

import tspmg_neo4j as tspmg
from benchmarks import graphs
from benchmarks.targets import Targets
from tspmg_neo4j.planning import plan
from tspmg_neo4j.sampling.intervals import Estimates
from tspmg_neo4j.sampling.memory import GraphSource

GRAPHS = ("arxiv-hepth", "deezer-hungary", "openflights")
GUIDES = ("sequences", "paths", "distance")
LENGTH, K, LAST = 2, 100, 10


class Steered:
    """A graph that `mine` takes for a view, so that its tables are computed once for all seeds."""

    def __init__(self, graph):
        self.project = lambda monitor=None: graph
        self._source = cache(lambda length, guide: GraphSource(graph, length, guide))

    positions, samples_in_place = (), True
    memory_needed = missing_items = NotImplemented

    def walk_source(self, length, guide, *_):
        return nullcontext(self._source(length, guide))


def sampled(graph, length, k, seed, **options):
    return tspmg.mine(graph, length, k, method="sample", random_seed=seed, concurrency=1, **options)


def frequencies(result):
    return {row["pattern"]: row["frequency"] for row in result.rows}


def column(results, name):
    return np.array([[row[name] for row in result.rows] for result in results])


def with_plain_reach(graph, seed, **options):
    """Return a sampled result, and 1.96 standard errors of each row, by the delta method."""
    with patch.object(Estimates, "intervals", autospec=True, side_effect=Estimates.intervals) as spy:
        result = sampled(graph, LENGTH, K, seed, **options)
    return result, 1.96 * spy.call_args.args[0].errors


def coverage(targets, asked):
    for name in [asked.graph] if asked.graph else GRAPHS:
        graph = graphs.load(name)
        steered, (top, total) = Steered(graph), graphs.answer(name, LENGTH)
        for guide in [asked.guide] if asked.guide else GUIDES:
            runs = [with_plain_reach(steered, seed, guide=guide, samples=asked.samples) for seed in range(asked.seeds)]
            results, reach = [result for result, _ in runs], np.array([reach for _, reach in runs])
            truth = frequencies(tspmg.support(graph, {row["pattern"] for result in results for row in result.rows}))
            assert all(abs(truth.get(pattern, known / total) * total / known - 1) < 1e-9 for pattern, known in top)
            true = np.array([[truth[row["pattern"]] for row in result.rows] for result in results])
            estimate, low, high, certain = (column(results, part) for part in ("frequency", "low", "high", "certain"))
            held, plainly_held = (low <= true) & (true <= high), abs(estimate - true) <= reach
            about = f"{name}, {guide}:"
            effective = np.mean([result.effective_samples / result.samples for result in results])
            detail = f"plain {plainly_held.mean():.3f}; effective size {effective:.0%}"
            targets.at_least(f"{about} coverage", held.mean(), 0.93, detail)
            detail = f"plain {plainly_held[:, -LAST:].mean():.3f}"
            targets.at_least(f"{about} coverage of the last {LAST}", held[:, -LAST:].mean(), 0.93, detail)
            # Around a frequency of almost 1, a plain interval shrinks to nothing and is no yardstick.
            wider = np.ma.array(high - low, mask=(1 - estimate) * effective * asked.samples < 20) / (2 * reach)
            detail = f"mean {wider.mean():.2f}, widest row {wider.max():.2f}"
            targets.at_most(f"{about} width over plain, at the worst rank", wider.mean(axis=0).max(), 2, detail)
            wrong = (certain & (true < top[-1][1] / total * (1 - 1e-12))).any(axis=1).mean()
            detail = f"{certain.sum(axis=1).mean():.0f} rows are certain"
            targets.at_most(f"{about} runs with a wrongly certain row", wrong, 0.05, detail)


def acyclic(graph):
    edges, transactions = graph.to_frames()
    return tspmg.Graph.from_frames(edges[edges["source"] > edges["target"]], transactions)


def by_sampling(question, graph, length):
    """Follow the default plan from its second step on, with a quarter of the samples. `None` is a refusal."""
    with patch.object(plan, "_EXACT", 0), suppress(tspmg.TooLargeError, tspmg.TimeLimitError):
        return question(graph, length, samples=200_000, time_limit=30, random_seed=length)


def long(targets, asked):
    """At 4 to 8 hops. `support` gives the truth: exactly with few cycles, and else from walk counts, to about 2%."""
    questions = {"mine": tspmg.mine, "leverage": partial(tspmg.mine, rank_by="leverage", max_items=1)}
    questions["discover"] = tspmg.discover
    held, worst = {True: [], False: []}, 1.0
    for length, name in product((4, 8, 6), [asked.graph] if asked.graph else (*graphs.REAL, "random")):
        whole = graphs.flat(5000, 8, 30, 2, 3) if name == "random" else graphs.load(name)
        for kind, graph in (("acyclic", acyclic(whole)), ("as it is", whole)):
            counts = []
            for label, question in questions.items():
                result = by_sampling(question, graph, length)
                if result and not result.exact:
                    truth = tspmg.support(graph, result, weighting=result.options["weighting"], random_seed=0)
                    least, most, low, high = (column([r], end)[0] for r in (truth, result) for end in ("low", "high"))
                    held[truth.exact] += ((low <= most) & (least <= high)).tolist()
                    true = column([truth], "frequency")[0]
                    worst = max(worst, (low / true).max(), (true / high).max())
                counts.append(f"{label} {'refused' if result is None else len(result)}")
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
        truth, steered = frequencies(tspmg.mine(graph, 1, min_frequency=goal / 8)), Steered(graph)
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
    truth, steered, seeds = tspmg.mine(graph, LENGTH, K), Steered(graph), max(1, asked.seeds // 5)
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
    a, ours = tspmg.paper_a(graph, LENGTH), tspmg.hoeffding_samples(graph, LENGTH, 0.01)
    theirs = tspmg.theorem8_samples(0.01, 0.05, a, len(graph.transactions.items), LENGTH)
    detail = f"a = {a:.4f}; epsilon=0.01 needs {ours:,} against {theirs:.3g}"
    targets.at_least("arxiv-hepth: Theorem 8's size over the default bound", theirs / ours, 100_000, detail)


PARTS = {part.__name__: part for part in (coverage, long, epsilon, errors, bound)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--graph", choices=(*graphs.REAL, "random"), help="for coverage and long")
    parser.add_argument("--guide", choices=GUIDES, help="for coverage")
    parser.add_argument("--samples", type=int, default=20_000, help="for coverage")
    parser.add_argument("--seeds", type=int, default=200)
    arguments = parser.parse_args()
    if unknown := {*arguments.parts} - {*PARTS}:
        parser.error(f"no part is called {', '.join(unknown)}")
    with Targets() as table:
        for part in arguments.parts or PARTS:
            PARTS[part](table, arguments)
