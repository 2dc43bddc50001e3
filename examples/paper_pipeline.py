"""The paper's method on a real Neo4j: load, compute distance degrees in Cypher, sample, write, and read with Cypher.

python examples/paper_pipeline.py [EDGES TRANSACTIONS]

Without files it takes the demo's citation network.
"""

import sys

from neo4j import GraphDatabase

import tspmg_neo4j as tspmg

TOP_PATTERNS = """
MATCH (:TspmgRun {name: 'topics'})-[:FOUND]->(p:TspmgPattern)
RETURN p.text AS text, p.frequency AS frequency, p.low AS low, p.high AS high ORDER BY p.rank LIMIT 5
"""


def main(*files):
    graph = tspmg.Graph.from_files(*files) if files else tspmg.datasets.demo_graph()
    with tspmg.local_server() as server, GraphDatabase.driver(server.uri, auth=server.auth) as driver:
        db = tspmg.connect(driver)
        db.load(graph, label="Paper", relationship_type="CITES")
        papers = db.view(node_labels="Paper", relationship_types="CITES")

        print("How many papers lie at each distance:")
        print(papers.degrees(2, guide="distance").tail().to_string(index=False))

        result = tspmg.mine(papers, length=2, method="sample", guide="distance", reuse_degrees=True, random_seed=1)
        db.write(result, "topics")

        print(f"\nFrequencies estimated from {result.samples:,} samples, with 95% intervals:")
        for row in driver.execute_query(TOP_PATTERNS).records:
            print("{frequency:.4f}  [{low:.4f}, {high:.4f}]  {text}".format(**row))


if __name__ == "__main__":
    main(*sys.argv[1:])
