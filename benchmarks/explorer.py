"""The explorer in a real browser: the time from a click until it is drawn, and whether its memory stays level.

python -m benchmarks.explorer [--clicks 1000]

Most of its time goes to those clicks.
"""

import argparse
import random
import shutil
import statistics
from contextlib import contextmanager

import pandas as pd
import psutil
from playwright.sync_api import sync_playwright

import tspmg_neo4j as tspmg
from benchmarks import graphs
from benchmarks.targets import Targets, timed

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
STEPS = 20
# Clicks one of the links that match. Returns the seconds until the browser has painted the steps, and all panels.
CLICK = """async ([selector, choice]) => {
    const links = document.querySelectorAll(selector);
    if (!links.length) return null;
    const { body, documentElement: root } = document;
    const started = performance.now();
    const painted = (isThere) => new Promise((resolve) => {
        const watcher = new MutationObserver(() => {
            if (!isThere()) return;
            watcher.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve((performance.now() - started) / 1000)));
        });
        watcher.observe(root, { attributes: true, childList: true, subtree: true });
    });
    const steps = painted(() => document.body !== body && !document.querySelector("[aria-busy]:not([data-second])"));
    const all = painted(() => "drawn" in root.dataset);
    links[Math.floor(choice * links.length)].click();
    return Promise.all([steps, all]);
}"""


def dated_arxiv():
    """The phrases of arxiv-hepth. A paper's name starts with its year."""
    folder = graphs.data_folder() / "arxiv-hepth"
    papers = tspmg.Graph.from_files(folder / "edges.csv.gz", folder / "transactions.csv.gz", text_column="items")
    edges, transactions = papers.to_frames()
    transactions["year"] = pd.to_datetime(transactions["vertex"].str[:2], format="%y").dt.year
    return tspmg.Graph.from_frames(edges, transactions, time_column="year")


@contextmanager
def exploring(page, graph):
    """Yield the seconds from the start until the map is drawn."""
    with tspmg.explore(graph, browser=False) as explorer:
        _, seconds = timed(lambda: (page.goto(explorer.url), page.wait_for_selector("html[data-drawn]")))
        yield seconds


def wander(page, clicks, seed=1):
    """Start from an item, add a step, and start again from an item beside it. Return the seconds of each step."""
    choices = random.Random(seed)
    page.evaluate(CLICK, [".themes a, #map .chips a", 0])
    page.evaluate(CLICK, ["#summary .chips a", 0])
    seconds = []
    while len(seconds) < clicks:
        selector = ".steps .name" if len(seconds) % 2 == 0 else ".steps .alone"
        took = page.evaluate(CLICK, [selector, choices.random()]) or page.evaluate(CLICK, [".remove", 0])
        problems = page.locator(".problem").all_inner_texts()
        if took is None or problems:
            raise SystemExit(f"The walk came to an end at {page.title()}: {problems}")
        seconds.append(took)
    return seconds


def step_target(targets, name, seconds, target):
    steps, everything = zip(*seconds, strict=True)
    detail = f"slowest {max(steps):.2f} s; with the history {statistics.median(everything):.2f} s"
    targets.at_most(f"{name}: median seconds until a step is drawn", statistics.median(steps), target, detail)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clicks", type=int, default=1000, help="for the test of memory")
    clicks = parser.parse_args().clicks
    arxiv = dated_arxiv()
    library = tspmg.datasets.demo_library()
    with Targets() as targets, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(300_000)
        with exploring(page, library):  # which also loads the kernels
            wander(page, clicks // 4)  # until the remembered answers are at their limit
            early = psutil.Process().memory_info().rss
            wander(page, clicks - clicks // 4, seed=2)
            grown = (psutil.Process().memory_info().rss - early) / 1e6
            targets.at_most(f"demo: MB gained in the last three quarters of {clicks:,} clicks", grown, 30)
        with exploring(page, arxiv) as first_map:
            targets.at_most("arxiv-hepth: seconds until the first map", first_map, 2)
            step_target(targets, "arxiv-hepth", wander(page, STEPS), 0.2)
        with exploring(page, graphs.load("cn2-seed-1")) as first_map:
            print(f"     CN2: the first map takes {first_map:.1f} s", flush=True)
            step_target(targets, "CN2", wander(page, STEPS), 0.7)


if __name__ == "__main__":
    main()
