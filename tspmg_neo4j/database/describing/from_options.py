"""A view's options become its shape, and its description. Nothing here asks the database."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from tspmg_neo4j import limits
from tspmg_neo4j.database.describing.checks import check_label
from tspmg_neo4j.database.describing.naming import Naming
from tspmg_neo4j.database.describing.options import PathOptions, PositionOptions, ViewOptions
from tspmg_neo4j.database.describing.routes import Element, Route, is_fragment, option_text, route_text, typed
from tspmg_neo4j.database.describing.transaction_cypher import Contents
from tspmg_neo4j.database.describing.view_cypher import DEFAULT_PROPERTY, Layout, Shape
from tspmg_neo4j.database.session.connection import Connection
from tspmg_neo4j.database.session.queries import quote
from tspmg_neo4j.errors import Option, TooLargeError, TspmgError, did_you_mean

_DIRECTIONS = {"NATURAL": "", "REVERSE": ", reversed", "UNDIRECTED": ", in both directions"}


def label_shape(connection: Connection, options: ViewOptions) -> Shape:
    parameters = options.parameters or {}
    layout = _layout(connection, Element(options.node_labels), options, parameters)
    hops: tuple[Route, ...] = ()
    if options.edge_pattern is not None:
        hops = (_route("edge_pattern", options.edge_pattern, parameters),)
    elif options.relationship_types:
        layout = replace(layout, edge=typed(*options.relationship_types, orientation=options.orientation)[0])
    for name in options.relationship_types:
        quote(name)
        if is_fragment(name):
            raise TspmgError(Option("relationship_types"), " takes names. Give ", Option("edge_pattern", name), ".")
    return _within_limits(Shape((layout,), hops, (), options.orientation))


def path_shape(connection: Connection, options: PathOptions, camel_case: bool = False) -> Shape:
    from tspmg_neo4j.database.describing.syntax import parse_path

    first, route = parse_path(options.path, options.parameters or {})
    nodes = [first, *(step.node for step in route)]
    places = {node.variable: at for at, node in enumerate(nodes) if node.variable}
    for name in [name for name in options.positions if name not in places]:
        raise TspmgError(
            Option("positions"), f' names "{name}", which is no node of the path.{did_you_mean(name, places)}'
        )
    for end in (first, nodes[-1]):
        if not route or end.variable not in options.positions:
            raise TspmgError(
                f"A path must lead from one position to another, but it has ({end.text}) at one end. Give both ends a "
                "variable, and say in ",
                Option("positions"),
                " where their transactions are.",
            )
    stops = sorted(places[name] for name in options.positions)
    if len(stops) > limits.MAX_LENGTH + 1:
        raise TooLargeError(Option("positions"), f" may have at most {limits.MAX_LENGTH + 1} names.")
    layouts = []
    for node in (nodes[at] for at in stops):
        try:
            own = PositionOptions.parse(options.positions[node.variable], camel_case=camel_case)
            layouts.append(_layout(connection, node, own, options.parameters or {}))
        except TspmgError as error:
            raise type(error)(f'At the position "{node.variable}": ', *error.args) from None
    hops = tuple((*route[start : end - 1], route[end - 1]._replace(node=Element())) for start, end in pairwise(stops))
    return _within_limits(Shape(tuple(layouts), hops, tuple(nodes[at].variable for at in stops)))


def describe(shape: Shape) -> str:
    """Say what is mined, for the reader of a report."""
    first = shape.layouts[0]
    if shape.positions:
        parts = [f"the paths {path_text(shape)}"]
        parts += [f"{name} has {_holdings(one)}" for name, one in zip(shape.positions, shape.layouts, strict=True)]
    else:
        edges = " or ".join(first.edge.relationship.names if first.edge else map(option_text, shape.hops)) or "nothing"
        joined = f"{' or '.join(first.vertex.names)} nodes joined by {edges}{_DIRECTIONS[shape.orientation]}"
        is_default = first.contents == Contents("strings", (DEFAULT_PROPERTY,), is_stored_form=True) and not first.via
        parts = [joined] if is_default else [joined, f"each has {_holdings(first)}"]
    values = {condition.parameter: condition.value for condition in shape.conditions if condition.parameter}
    return "; ".join([*parts, *describe_parameters(values)])


def path_text(shape: Shape) -> str:
    hops = ["", *map(route_text, shape.hops)]
    return "".join(f"{hop}({layout.vertex.text})" for hop, layout in zip(hops, shape.layouts, strict=True))


def describe_parameters(values: Mapping[str, Any]) -> list[str]:
    texts = {name: repr(value) if isinstance(value, str) else str(value) for name, value in values.items()}
    return [f"${name} is {text[:200]}{'…' * (len(text) > 200)}" for name, text in texts.items()]


def _holdings(layout: Layout) -> str:
    contents, bands = layout.contents, dict(layout.contents.bands)
    names = " and ".join(
        name + (f" in bands at {', '.join(map(str, bands[name]))}" if name in bands else "")
        for name in contents.properties
    )
    holder = (
        f"{option_text(layout.via)} relationship" if layout.on else layout.via and f"node via {option_text(layout.via)}"
    )
    if contents.form == "items":
        words = f"a transaction for each {holder}, with" if holder else "one transaction, with"
        words += f" items from {names}" + (f" via {option_text(contents.items_via)}" if contents.items_via else "")
    else:
        unit = "string" if contents.form == "strings" else "sentence"
        words = f"a transaction for each {unit} in {names}" + (f" of each {holder}" if holder else "")
        words += f", with its {contents.text_items} as items" * (contents.form == "text")
    words += ", in lower case" * contents.fold_case + ", with synonyms joined" * bool(contents.synonyms)
    return words + f", timed by {contents.time_property}" * bool(contents.time_property)


def _layout(connection: Connection, vertex: Element, options: PositionOptions, parameters: Mapping[str, Any]) -> Layout:
    for name in (*options.item_properties, *(value for key, value in options if key.endswith(("_property", "_on")))):
        if isinstance(name, str):
            quote(name)
    if is_fragment(options.transactions_on or ""):
        raise TspmgError(Option("transactions_on"), " takes the name of a relationship type, not a fragment.")
    own = options.text_property or options.transactions_property or DEFAULT_PROPERTY
    contents = Contents(
        form="items" if options.item_properties else "text" if options.text_property else "strings",
        properties=options.item_properties or (own,),
        separator=options.separator,
        is_separator_given="separator" in options.model_fields_set,
        is_stored_form=(options.item_properties or (own,), options.separator) == ((DEFAULT_PROPERTY,), "|"),
        fold_case=bool(options.fold_case),
        synonyms=options.synonyms if isinstance(options.synonyms, Path) else tuple((options.synonyms or {}).items()),
        language=options.language,
        stop_words=options.stop_words,
        named=isinstance(options.items_property, tuple) and bool(options.items_property),
        bands=tuple(sorted((options.bands or {}).items())),
        items_via=_route("items_via", options.items_via, parameters),
        text_items=options.text_items,
        time_property=options.time_property,
        time_format=options.time_format,
    )
    on = options.transactions_on
    via = typed(on) if on else _route("transactions_via", options.transactions_via, parameters)
    naming = Naming(vertex.names)
    return Layout(connection, vertex, naming, contents, via, bool(on), key_property=options.key_property)


def _route(option: str, text: str | None, parameters: Mapping[str, Any]) -> Route:
    if text is None:
        return ()
    if not is_fragment(text):
        quote(text)
        return typed(text)
    from tspmg_neo4j.database.describing.syntax import parse_fragment

    return parse_fragment(text, option, parameters)


def _within_limits(shape: Shape) -> Shape:
    if max(map(len, shape.routes)) > limits.MAX_FRAGMENT_RELATIONSHIPS:
        raise TooLargeError(f"A hop or fragment may have at most {limits.MAX_FRAGMENT_RELATIONSHIPS} relationships.")
    for node in shape.nodes:
        for label in node.names:
            quote(label)
            check_label(label)
    return shape
