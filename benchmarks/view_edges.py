"""What weights, parents and the nodes inside a hop cost a view, each against the same view without them.

python -m benchmarks.view_edges
"""

import numpy as np

from benchmarks.database import database
from benchmarks.targets import Targets, timed

ITEMS, LEVELS = 100_000, 10
VERTICES, EDGES = 20_000, 200_000
USERS = 200  # who ask all the questions, so that each makes about 10,000 matches
BATCH = 20_000


def hierarchy(random):
    """Return children and parents. Each item below the top has a parent on the level above, and a fifth have two."""
    width = ITEMS // LEVELS
    children = np.arange(width, ITEMS)
    children = np.r_[children, children[::5]]
    return children, (children // width - 1) * width + random.integers(width, size=len(children))


def store(db, random):
    def create(query, *columns):
        rows = np.column_stack(columns).tolist()
        for start in range(0, len(rows), BATCH):
            db.connection.write(f"UNWIND $rows AS row {query}", rows=rows[start : start + BATCH])

    def relate(source, kind, target, *columns):
        ends = f"MATCH (a:{source} {{id: row[0]}}), (b:{target} {{id: row[1]}})"
        create(f"{ends} CREATE (a)-[:{kind} {{count: row[2]}}]->(b)", *columns)

    for label, count in (("Tag", ITEMS), ("Question", VERTICES), ("User", USERS)):
        db.connection.write(f"CREATE CONSTRAINT FOR (n:{label}) REQUIRE n.id IS UNIQUE")
        create(f"CREATE (:{label} {{id: row[0]}})", np.arange(count))
    relate("Tag", "PART_OF", "Tag", *hierarchy(random))
    relate("Question", "TAGGED", "Tag", np.arange(ITEMS) % VERTICES, random.permutation(ITEMS))
    ends = random.integers(VERTICES, size=(2, EDGES))
    relate("Question", "LINKS_TO", "Question", *ends, random.integers(1, 9, EDGES))
    relate("User", "ASKED", "Question", random.integers(USERS, size=VERTICES), np.arange(VERTICES))


def measure(db, targets):
    def read(**options):
        view = db.view(node_labels="Question", items_via="TAGGED", items_property="id", **options)
        return timed(view.project, repeats=3)

    _, plain = read(relationship_types="LINKS_TO")
    graph, seconds = read(relationship_types="LINKS_TO", weight_property="count")
    targets.holds("weights: the edges have them", graph.weighted)
    targets.at_most("weights: times the plain read", seconds / plain, 1.5, f"{seconds:.2f} s, {plain:.2f} s")

    graph, seconds = read(relationship_types="LINKS_TO", broader_via="PART_OF")
    most = np.diff(graph.transactions.ancestors.offsets).max()
    targets.holds(f"broader_via: {ITEMS:,} items in {LEVELS} levels", graph.read.items == ITEMS and most >= LEVELS - 1)
    targets.at_most("broader_via: seconds", seconds, 10, f"{seconds / plain:.1f} times the plain read")

    graph, seconds = read(edge_pattern="<-[:ASKED]-()-[:ASKED]->")
    kept = sum(column.nbytes for links in graph.passages.chains[0].steps for column in links)
    targets.at_most("passed nodes: share of the edges' bytes", kept / graph.edges[0].targets.nbytes, 0.1)
    tenth = (np.arange(VERTICES) % 10 == 0).astype(float)
    _, traced = timed(lambda: graph.weight_through(0, (tenth, tenth)), repeats=3)
    targets.at_most("passed nodes: a row's share of the read", traced / seconds, 0.05, f"{1000 * traced:.0f} ms")


def main():
    with Targets() as targets, database() as db:
        store(db, np.random.default_rng(0))
        measure(db, targets)


if __name__ == "__main__":
    main()
