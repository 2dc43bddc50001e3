"""Which topics cite which? Mines a citation network in Neo4j exactly, and asks narrower questions of it.

python examples/citations.py [EDGES TRANSACTIONS]

Without files it takes the demo's citation network.
"""

import sys

import tspmg_neo4j as tspmg


def show(title, result):
    print(f"\n{title} ({result.method}):")
    for row in result.rows:
        print("{frequency:7.2%}  lift {lift:5.1f}  {text}".format(**row))


def main(*files):
    graph = tspmg.Graph.from_files(*files) if files else tspmg.datasets.demo_graph()
    with tspmg.local_server() as server, tspmg.connect(server.uri, auth=server.auth) as db:
        db.load(graph, label="Paper", relationship_type="CITES")
        papers = db.view(node_labels="Paper", relationship_types="CITES").project()  # read once, mine often
        print(papers)

        chains = tspmg.mine(papers, length=2, k=5)
        show("The most frequent chains of citations", chains)

        first, *_, last = chains.rows[0]["pattern"]
        show(f"What {first[0]} builds on", tspmg.mine(papers, length=1, k=3, starts_with=first, distinct_items=True))

        cited_by = db.view(node_labels="Paper", relationship_types="CITES", orientation="REVERSE")
        show(f"What builds on {last[0]}", tspmg.mine(cited_by, length=1, k=3, starts_with=last, distinct_items=True))

        findings = tspmg.discover(papers, length=1, k=5)
        show("Citations that are more frequent than chance", findings)
        db.write(findings, "findings")


if __name__ == "__main__":
    main(*sys.argv[1:])
