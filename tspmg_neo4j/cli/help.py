"""The order of `--help`: the flags that most people need come first, and the rest stand in small groups."""

from collections.abc import Mapping

MOST_USED = (
    *("node_labels", "relationship_types", "items_property", "text_property", "time_property"),
    *("edges", "transactions", "length", "k", "format", "report", "write"),
)
SHORT_LIST = 20  # flags, which can be read without a place to start

_WEIGHTS = {"Weights and broader items": ("weight_property", "weight_column", "count_edges", "broader", "broader_via")}
# A heading that would have too many flags → the headings that take some of them. Any other flag stays where it is.
_PARTS: dict[str, Mapping[str, tuple[str, ...]]] = {
    "Question": {
        "Which patterns count": (
            *("include_items", "exclude_items", "starts_with", "ends_with"),
            *("max_items", "distinct_items", "closed", "maximal"),
        ),
        "Which rows are shown": (
            *("rank_by", "min_frequency", "min_lift", "min_confidence", "significance"),
            *("varied", "fold_mirrors", "skip_echoes", "rows_per_item"),
        ),
        "Which sequences count": ("weighting", "distinct_transactions", "time_order", "within"),
        "Method and speed": ("method", "time_limit", "concurrency", "scheduler", "estimate"),
        "Sampling": ("samples", "epsilon", "sample_limit", "delta", "guide", "reuse_degrees", "random_seed"),
    },
    "A graph in Neo4j or in files": {
        "Items from text": ("text_items", "language", "stop_words", "min_count", "vocabulary"),
        **_WEIGHTS,
    },
    "A graph in Neo4j": _WEIGHTS,
    "A graph in files": {
        "Columns of files": (
            *("source_column", "target_column", "vertex_column", "items_column", "text_column"),
            *("transaction_column", "transaction_key_column", "time_column"),
        ),
        **_WEIGHTS,
    },
}


def sections(headings: Mapping[str, str]) -> dict[str, list[str]]:
    """Take the heading of each flag of a command, and return the flags to list under each heading, in order."""
    first = [name for name in MOST_USED if name in headings] if len(headings) > SHORT_LIST else []
    listed = {"Most used": first}
    for heading in headings.values():
        for part in (heading, *_PARTS.get(heading, ())):
            listed.setdefault(part, [])
    for name, heading in headings.items():
        if name not in first:
            listed[_part(name, heading)].append(name)
    return {heading: names for heading, names in listed.items() if names}


def _part(name: str, heading: str) -> str:
    for part, names in _PARTS.get(heading, {}).items():
        if name in names:
            return part
    return heading
