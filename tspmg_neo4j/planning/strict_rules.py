"""Tells whether the rules are why a question found nothing."""

from tspmg_neo4j.errors import Option, TooLargeError, Words, either
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.options.mining import SequenceOptions
from tspmg_neo4j.sampling.memory import GraphSource, without_weights
from tspmg_neo4j.sampling.sample import Sample
from tspmg_neo4j.sampling.walks import draw

_PROBED = 10_000  # sequences
_SEVERAL_TIMES = 3
_LEAST_KEPT = 30  # of them, so that a share is more than luck


def why_no_sequence(graph: GraphData, length: int, options: SequenceOptions) -> Words:
    """Say which rules remove all of a graph's sequences, or nothing if it has none even without them."""
    if not graph.transactions.bound_by(options.rules):
        return []
    sample = _without_rules(graph, length)
    if sample is not None and not len(sample.weights):
        return []
    rules = [Option("time_order", options.time_order)] if options.time_order else []
    if options.within:
        rules.append(Option("within", options.within))
    if options.distinct_transactions and graph.transactions.keys is not None:
        rules.append(Option("distinct_transactions"))
    return [f"No sequence of length {length} is left by ", *either(*rules, joint=" and "), "."]


def better_order(graph: GraphData, length: int, options: SequenceOptions) -> Words:
    """Name the opposite `time_order`, if it would keep several times as many sequences."""
    if not options.time_order:
        return []
    sample = _without_rules(graph, length)
    if sample is None:
        return []
    opposite_rules = options.rules._replace(direction=-options.rules.direction)
    kept = sample.transactions.allowed(options.rules, sample.sequences).sum()
    opposite = sample.transactions.allowed(opposite_rules, sample.sequences).sum()
    if opposite < max(_SEVERAL_TIMES * kept, _LEAST_KEPT):
        return []
    other_order = "decreasing" if options.time_order == "increasing" else "increasing"
    return [
        " The times run the other way along the edges: ",
        Option("time_order", other_order),
        f" would keep about {opposite / _PROBED:.1%} of the sequences, and this order keeps {kept / _PROBED:.1%}.",
    ]


def _without_rules(graph: GraphData, length: int) -> Sample | None:
    """Return a small sample of all sequences, or `None` if simple paths are too rare for that."""
    try:
        return draw(GraphSource(without_weights(graph), length, "sequences"), _PROBED, seed=0)
    except TooLargeError:
        return None
