"""A graph as plain values, to compare readers by."""

from tspmg_neo4j.graph import codec


def contents(graph):
    """Return the sorted edges, and each vertex's sorted transactions."""
    names, lists = graph.names.to_pylist(), codec.to_lists(graph.transactions).to_pylist()
    ((hop,), (offsets,)) = graph.edges, graph.transaction_offsets
    edges = [(names[source], names[target]) for source, target in zip(hop.sources, hop.targets, strict=True)]
    return sorted(edges), {name: sorted(lists[offsets[at] : offsets[at + 1]]) for at, name in enumerate(names)}
