"""Section 5 of Lei, Chu and Wang's paper, with the exact answer as ground truth. Prints tables and draws plots.

python -m benchmarks.paper [PART ...] [--plots docs/paper]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

import tspmg_neo4j as tspmg
from benchmarks import graphs
from benchmarks.guarantees import frequencies, sampled, table_row
from benchmarks.targets import Targets
from tspmg_neo4j.options.mining import MineOptions
from tspmg_neo4j.planning.run import Run
from tspmg_neo4j.rows.builder import RowBuilder

# Length → the paper's sample sizes.
SYNTHETIC = {1: (1_000, 3_000, 5_000, 8_000), 2: (10_000, 30_000, 50_000, 80_000)}
FLIGHT = {1: range(5_000, 30_001, 5_000), 2: (50_000, 100_000, 150_000, 200_000, 300_000, 500_000)}
CITATION = dict.fromkeys((1, 2), (50_000, 100_000, 200_000, 300_000, 400_000, 600_000, 800_000))

# Graph → its title, sample sizes, values of k, and seeds.
FIGURES = {
    "syn1-seed-1": ("SYN1 look-alike (Figure 4)", SYNTHETIC, (50, 100, 200, 300, 1000), 5),
    "syn2-seed-1": ("SYN2 look-alike (Figure 5)", SYNTHETIC, (50, 100, 200, 300, 1000), 5),
    "openflights": ("OpenFlights (Figure 6)", FLIGHT, (20, 50, 100, 200), 3),
    "cn1-seed-1": ("CN1 look-alike (Figure 7)", CITATION, (20, 50, 100, 200), 1),
    "cn2-seed-1": ("CN2 look-alike (Figure 8)", CITATION, (20, 50, 100, 200), 1),
    "arxiv-hepth": ("arxiv-hepth", CITATION, (20, 50, 100, 200), 1),
}

# Tables 3 and 4, in units of 1e-4.
PUBLISHED = {
    ("syn1-seed-1", 1): (29.6, 17.3, 13.3, 10.5),
    ("syn1-seed-1", 2): (6.52, 3.85, 2.88, 2.34),
    ("syn2-seed-1", 1): (32.1, 17.4, 14.9, 11.5),
    ("syn2-seed-1", 2): (6.93, 4.27, 3.11, 2.36),
}
ERROR_SEEDS = 10
GUIDES = ("paths", "sequences")


def show(*cells):
    print(table_row(*cells), flush=True)


def estimation_error(graph, truth, **options):
    """Equation 7 for one sample. The true top 1,000 are counted in it, wherever they rank there."""
    run = Run([graph], MineOptions(length=truth.length, method="sample", concurrency=1, **options), None)
    estimate = run.answer(lambda _, evidence: RowBuilder(evidence).describe_named([*frequencies(truth)]))
    return tspmg.mean_estimation_error(truth, estimate)


def mean_error(graph, truth, **options):
    return np.mean([estimation_error(graph, truth, random_seed=seed, **options) for seed in range(ERROR_SEEDS)])


def tables(targets, _):
    show("graph", "hops", "samples", "the paper", "`paths`", "`sequences`")
    slopes = {}
    for (name, length), published in PUBLISHED.items():
        graph = graphs.load(name)
        sizes = SYNTHETIC[length]
        truth = tspmg.mine(graph, length, 1000)
        errors = [[mean_error(graph, truth, samples=size, guide=guide) for guide in GUIDES] for size in sizes]
        means = 1e4 * np.array(errors)
        for size, theirs, ours in zip(sizes, published, means, strict=True):
            show(name[:4].upper(), length, f"{size:,}", theirs, *(f"{error:#.3g}" for error in ours))
        slopes[f"{name}, length {length}"] = np.polyfit(np.log(sizes), np.log(means), 1)[0]
    for name, slope in slopes.items():
        targets.at_most(
            f"{name}: distance of the errors' slopes from -1/2", abs(slope + 0.5).max(), 0.1, slope.round(2)
        )


def measure(name):
    """Return a row for each length, sample size, seed and k, under the paper's uniform paths."""
    _, sizes, ks, seeds = FIGURES[name]
    graph = graphs.load(name)
    found = []
    for length in sizes:
        sampled(graph, length, 1, 0, samples=100)  # loads the kernels
        truth = tspmg.mine(graph, length, max(ks), method="exact", concurrency=1)
        seconds = {"exact": truth.timings["total"]}
        if truth.total <= 5_000_000:
            seconds["baseline"] = tspmg.mine(graph, length, max(ks), method="baseline", concurrency=1).timings["total"]
        for size in sizes[length]:
            for seed in range(seeds):
                result = sampled(graph, length, max(ks), seed, samples=size, guide="paths")
                sampling = sum(result.timings[stage] for stage in ("degrees", "sample", "heavy walks"))
                total = result.timings["total"]
                seconds |= {"sampling": sampling, "mining the sample": total - sampling, "sampled, in all": total}
                for k in ks:
                    quality = {
                        "average precision": tspmg.average_precision(truth, result, k),
                        "ranking similarity": tspmg.ranking_similarity(truth, result, k),
                    }
                    found.append({"length": length, "samples": size, "k": k, **quality, **seconds})
    return pd.DataFrame(found)


def plot(title, measured, path):
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter

    figure = Figure(figsize=(11, 5.4), layout="constrained")
    figure.suptitle(title, fontweight="bold")
    times = {
        "sampled, in all": "ko-",
        "mining the sample": "k+:",
        "sampling": "k.:",
        "baseline": "C1--",
        "exact": "C3-",
    }
    for (length, runs), (*qualities, clock) in zip(measured.groupby("length"), figure.subplots(2, 3), strict=True):
        for axes, quality in zip(qualities, ("average precision", "ranking similarity"), strict=True):
            for (k, means), marker in zip(runs.groupby("k"), "osD^v", strict=False):
                axes.plot(means.groupby("samples")[quality].mean(), marker=marker, markersize=4, label=f"k = {k}")
            axes.set(title=f"{quality}, length {length}", ylim=(None, 1.005))
        seconds = runs.groupby("samples").median().dropna(axis=1)
        for name in filter(seconds.__contains__, times):
            clock.plot(seconds[name], times[name], markersize=4, label=name)
        clock.set(title=f"seconds on one thread, length {length}", ylim=(0, None))
        clock.legend(fontsize="small", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        qualities[0].legend(fontsize="small")
    for axes in figure.axes:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.title.set_size("medium")
        axes.grid(alpha=0.3)
    figure.supxlabel("samples", fontsize="medium")
    figure.savefig(path, dpi=90)


def figure_of(name):
    def part(_, folder):
        measured = measure(name)
        folder.mkdir(parents=True, exist_ok=True)
        plot(FIGURES[name][0], measured, folder / f"{name.removesuffix('-seed-1')}.png")
        for length, runs in measured[measured.k == 100].groupby("length"):
            last = runs[runs.samples == runs.samples.max()].mean()
            quality = (f"{last[each]:.2f}" for each in ("average precision", "ranking similarity"))
            seconds = (f"{last[each]:.2f} s" for each in ("sampled, in all", "exact"))
            show(FIGURES[name][0], length, f"{last.samples:,.0f}", *quality, *seconds)

    return part


def literal_sampler(graph):
    """Return what Equation 2, as printed, does at 2 hops. Nothing is drawn: these are its limits.

    With S(a) = Σ_{a→b} d_1(b), its second step's probabilities sum to S(a) / d_2(a). Once they are divided by that,
    a path that starts at a has a chance in proportion to d_2(a) / S(a), where the estimator assumes 1.
    """
    count = len(graph.names)
    every = graph.transactions
    (edges,) = graph.edges
    out = sp.csr_array((np.ones(len(edges.targets)), edges.targets, edges.offsets), (count, count))
    layer = ((out @ out).astype(bool) > (out + sp.eye_array(count)).astype(bool)).sum(axis=1)
    onward = out @ out.sum(axis=1)
    mutual = out.multiply(out.T)
    chances = layer / np.maximum(onward, 1)
    holds = sp.csr_array((np.ones(len(every.members)), every.members, every.offsets)).tocsc()
    numbers = {item: number for number, item in enumerate(every.items.to_pylist())}

    def counts(itemset):
        contained = holds[:, [numbers[item] for item in itemset]].sum(axis=1) == len(itemset)
        return np.add.reduceat(contained.astype(float), graph.transaction_offsets[0][:-1])

    def weight(first, second, third):
        return (chances * first) @ (out @ (second * (out @ third)) - third * (mutual @ second))

    truth = frequencies(tspmg.mine(graph, 2, 20))
    total = weight(*[graph.sizes(0)[0].astype(float)] * 3)
    errors = [weight(*map(counts, pattern)) / total / frequency - 1 for pattern, frequency in truth.items()]
    return np.mean(onward[layer > 0] != layer[layer > 0]), np.abs(errors).max()


def correction(*_):
    show("graph", "starts whose probabilities do not sum to 1", "largest bias in the top 20")
    for name in graphs.REAL:
        broken, bias = literal_sampler(graphs.load(name))
        show(name, f"{broken:.0%}", f"{bias:.1%}")


def case_study(*_):
    """Tables 5 and 6, on the phrases of arxiv-hepth. A transaction there lists a sentence's words in order."""
    folder = graphs.data_folder() / "arxiv-hepth"
    graph = tspmg.Graph.from_files(folder / "edges.csv.gz", folder / "transactions.csv.gz", text_column="items")
    for length in (1, 2):
        show("pattern", "frequency", "lift", "paths")
        for row in tspmg.discover(graph, length, 10).rows:
            show(row["text"], f"{row['frequency']:.2e}", f"{row['lift']:.1f}", f"{row['paths']:,}")


PARTS = {
    "tables": tables,
    **{name.removesuffix("-seed-1"): figure_of(name) for name in FIGURES},
    "correction": correction,
    "case-study": case_study,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--plots", type=Path, default=Path("docs/paper"), help="the folder for the plots")
    arguments = parser.parse_args()
    if unknown := {*arguments.parts} - {*PARTS}:
        parser.error(f"no part is called {', '.join(unknown)}")
    with Targets() as table:
        for part in arguments.parts or PARTS:
            PARTS[part](table, arguments.plots)
