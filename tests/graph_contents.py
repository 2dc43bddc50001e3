"""A graph as plain values, to compare readers by."""

from tspmg_neo4j.graph import codec


def contents(graph):
    """Return the sorted edges, and each vertex's sorted transactions."""
    names, lists = graph.names.to_pylist(), codec.to_lists(graph.transactions).to_pylist()
    edges, held = [], {}
    for vertex, name in enumerate(names):
        edges += [(name, names[end]) for end in graph.edge_targets[slice(*graph.edge_offsets[vertex : vertex + 2])]]
        held[name] = sorted(lists[slice(*graph.transaction_offsets[vertex : vertex + 2])])
    return sorted(edges), held
