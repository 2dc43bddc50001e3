"""Says what a view mines, for the reader of a report."""

from collections.abc import Mapping
from typing import Any

from tspmg_neo4j.database.describing.routes import option_text, route_text, route_words
from tspmg_neo4j.database.describing.view_cypher import VertexLayout, ViewDefinition
from tspmg_neo4j.errors import Private

_DIRECTIONS = {"NATURAL": "", "REVERSE": ", reversed", "UNDIRECTED": ", in both directions"}
_LONGEST_VALUE = 200


def describe(definition: ViewDefinition) -> str:
    first = definition.layouts[0]
    if definition.positions:
        parts = [f"the paths {path_words(definition)}"]
        for name, layout in zip(definition.positions, definition.layouts, strict=True):
            parts.append(f"{name} has {_holdings(layout)}")
    else:
        edges = first.edge.relationship.names if first.edge else map(option_text, definition.hops)
        labels = " or ".join(first.vertex.names)
        parts = [f"{labels} nodes joined by {' or '.join(edges) or 'nothing'}{_DIRECTIONS[definition.orientation]}"]
        if first.storage.form != "strings" or not first.storage.is_stored_form or first.via or _changes(first):
            parts.append(f"each has {_holdings(first)}")
    if definition.count_edges:
        parts.append("an edge weighs the number of its matches")
    elif definition.weight_properties:
        parts.append(f"edges are weighted by {' and '.join(dict.fromkeys(definition.weight_properties))}")
    values = {condition.parameter: condition.value for condition in definition.conditions if condition.parameter}
    return "; ".join([*parts, *describe_parameters(values)])


def path_words(definition: ViewDefinition) -> Private:
    """Write the path of a view with positions. Its conditions are private."""
    first, *others = definition.layouts
    text = f"({first.vertex.text})"
    instead = f"({first.vertex.words.instead})"
    for hop, layout in zip(definition.hops, others, strict=True):
        text += f"{route_text(hop)}({layout.vertex.text})"
        instead += f"{route_words(hop).instead}({layout.vertex.words.instead})"
    return Private(text, instead)


def describe_parameters(values: Mapping[str, Any]) -> list[str]:
    parts = []
    for name, value in values.items():
        text = repr(value) if isinstance(value, str) else str(value)
        if len(text) > _LONGEST_VALUE:
            text = text[:_LONGEST_VALUE] + "…"
        parts.append(f"${name} is {text}")
    return parts


def _holdings(layout: VertexLayout) -> str:
    storage = layout.storage
    bands = {name: f"{name} in bands at {', '.join(map(str, bounds))}" for name, bounds in storage.bands}
    names = " and ".join(bands.get(name, name) for name in storage.properties)
    holder = _holder(layout)
    if storage.form == "items":
        words = f"a transaction for each {holder}" if holder else "one transaction"
        words += f", with items from {names}"
        if storage.items_via:
            words += f" via {option_text(storage.items_via)}"
    else:
        words = f"a transaction for each {'sentence' if storage.text_options else 'string'} in {names}"
        if holder:
            words += f" of each {holder}"
    return ", ".join([words, *_changes(layout)])


def _holder(layout: VertexLayout) -> str:
    if not layout.via:
        return ""
    return f"{option_text(layout.via)} relationship" if layout.on else f"node via {option_text(layout.via)}"


def _changes(layout: VertexLayout) -> list[str]:
    """Say what is done with the values that are read."""
    storage = layout.storage
    changes = []
    if storage.text_options:
        items = "the terms of a vocabulary" if storage.text_options.vocabulary else f"its {storage.text_options.items}"
        changes.append(f"with {items} as items")
    if storage.fold_case:
        changes.append("in lower case")
    if storage.synonyms:
        changes.append("with synonyms joined")
    if storage.broader or storage.broader_via:
        changes.append("with broader items added")
    if storage.time_property:
        changes.append(f"timed by {storage.time_property}")
    return changes
