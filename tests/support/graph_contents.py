"""A graph as plain values, to compare readers by."""

from tspmg_neo4j.graph import codec


def path_contents(graph):
    """Return each hop's sorted edges, and for each position the sorted transactions of each vertex that has any."""
    names, lists = graph.names.to_pylist(), codec.to_lists(graph.transactions).to_pylist()
    hops = [sorted((names[a], names[b]) for a, b in zip(hop.sources, hop.targets, strict=True)) for hop in graph.edges]
    held = [
        {name: sorted(lists[start:end]) for name, start, end in zip(names, own, own[1:], strict=False) if end > start}
        for own in graph.transaction_offsets
    ]
    return hops, held


def contents(graph):
    """Return the sorted edges, and each vertex's sorted transactions."""
    (edges,), (held,) = path_contents(graph)
    return edges, held
