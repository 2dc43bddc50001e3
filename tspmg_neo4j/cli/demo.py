"""The whole job on a small citation network, on a Neo4j of its own."""

from typing import Any

import click

import tspmg_neo4j as tspmg
from tspmg_neo4j.cli.flags import Given, command
from tspmg_neo4j.cli.output import tell
from tspmg_neo4j.report import wording
from tspmg_neo4j.report.table import aligned
from tspmg_neo4j.result import Result

LENGTH = 2
ROWS = 10
SAMPLES = 200_000
SEED = 1
READ = """\
MATCH (:TspmgRun {name: 'topics'})-[:FOUND]->(p:TspmgPattern)
RETURN p.rank, p.text, p.support, p.frequency ORDER BY p.rank"""
CALL = """\
CALL tspmg.discover({nodeLabels: ['Paper'], relationshipTypes: ['CITES'], length: 1, k: 5})
YIELD rank, text, frequency, lift"""


@command()
def demo(given: Given) -> None:
    """Run the whole job on a small example, on a temporary Neo4j.

    It needs Java, downloads the server on first use, and never touches the database in NEO4J_URI.
    """
    from tspmg_neo4j.datasets import demo_graph
    from tspmg_neo4j.jobs.worker import working

    tell("1. Starting a temporary Neo4j.")
    with tspmg.local_server() as server, tspmg.connect(server.uri, auth=server.auth) as db:
        graph = demo_graph()
        tell(f"2. Loading a made-up network of {graph.read.vertices:,} papers and {graph.read.edges:,} citations.")
        db.load(graph, label="Paper", relationship_type="CITES")
        papers = db.view(node_labels="Paper", relationship_types="CITES")

        tell("3. Computing the distance tables in Cypher.")
        papers.degrees(LENGTH, "distance")
        tell(f"4. Sampling {SAMPLES:,} paths from the database, and mining them.")
        estimate = tspmg.mine(
            papers,
            LENGTH,
            3 * ROWS,
            method="sample",
            guide="distance",
            reuse_degrees=True,
            samples=SAMPLES,
            random_seed=SEED,
        )
        tell("5. Mining the exact answer.")
        exact = tspmg.mine(papers, LENGTH, ROWS, method="exact")

        tell("6. Writing both back as nodes.")
        db.write(exact, "topics")
        db.write(estimate, "topics, estimated")
        stored = db.connection.read(READ)

        click.echo("\nTopics along chains of citations: the exact answer, beside its estimate\n")
        click.echo(_side_by_side(exact, estimate))
        click.echo(f"\nThis Cypher read the {len(stored)} exact rows back:\n\n{READ}\n")
        click.echo("The commonest topics fill that list. One call in Cypher finds those that go together:\n")
        with working(db):
            found = db.connection.write(CALL)
        click.echo(f"{CALL}\n\n{_as_yielded(found)}")
    click.echo("\nNext: `tspmg explore --demo` opens a map to click through, and `tspmg explore` your own database.")


def _side_by_side(exact: Result, estimate: Result) -> str:
    estimated = {row["pattern"]: row for row in estimate.rows}
    known = wording.columns(exact, exact.rows)
    guessed = wording.columns(estimate, [estimated.get(row["pattern"], {}) for row in exact.rows])
    columns = {"#": known["rank"], "support": known["support"], "exact": known["frequency"]}
    columns |= {"estimate": guessed["frequency"], "95% low": guessed["low"], "95% high": guessed["high"]}
    columns |= {"pattern": known["text"]}
    return aligned(([heading, *column.cells], column.numeric) for heading, column in columns.items())


def _as_yielded(records: list[Any]) -> str:
    forms = {"rank": "d", "text": "s", "frequency": ".4f", "lift": ".2f"}
    return aligned(([key, *(format(row[key], form) for row in records)], form != "s") for key, form in forms.items())
