"""Which aircraft follow which on connecting flights? Reads OpenFlights' routes.dat as it is published.

python examples/openflights.py routes.dat

The file is at https://openflights.org/data.php, by Jani Patokallio and contributors, under the Open Database License.
"""

import sys

import tspmg_neo4j as tspmg

HEADER = "airline,airline_id,source,source_id,target,target_id,codeshare,stops,equipment"


def main(routes):
    # A route is both an edge and a transaction of the airport that it leaves from.
    graph = tspmg.Graph.from_files(
        routes, transactions_header=HEADER, vertex_column="source", items_column="equipment", separator=" "
    )
    print(graph)
    result = tspmg.mine(graph, length=2, k=10, distinct_items=True)
    print(f"Aircraft at three airports in a row, among {result.total:,} sequences of routes ({result.method}):")
    for row in result.rows:
        print("{frequency:7.3%}  {text}".format(**row))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
