"""A view's options become its definition. Nothing here asks the database."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from tspmg_neo4j import limits
from tspmg_neo4j.database.describing.checks import check_label
from tspmg_neo4j.database.describing.naming import Naming
from tspmg_neo4j.database.describing.options import PathOptions, PositionOptions, ViewOptions
from tspmg_neo4j.database.describing.routes import Element, Route, is_fragment, route_words, typed
from tspmg_neo4j.database.describing.transaction_cypher import TransactionStorage
from tspmg_neo4j.database.describing.view_cypher import DEFAULT_PROPERTY, VertexLayout, ViewDefinition
from tspmg_neo4j.database.session.connection import Connection
from tspmg_neo4j.database.session.queries import quote
from tspmg_neo4j.errors import Option, Private, TooLargeError, TspmgError, did_you_mean


def label_definition(connection: Connection, options: ViewOptions) -> ViewDefinition:
    parameters = options.parameters or {}
    layout = _layout(connection, Element(options.node_labels), options, parameters)
    for name in options.relationship_types:
        quote(name)
        if is_fragment(name):
            given = Option("edge_pattern", Private(name))
            raise TspmgError(Option("relationship_types"), " takes names. Give ", given, ".")
    hops: tuple[Route, ...] = ()
    if options.edge_pattern is not None:
        hops = _weighted([_route("edge_pattern", options.edge_pattern, parameters)], options.weight_property)
    elif options.relationship_types:
        route = typed(*options.relationship_types, orientation=options.orientation)
        [[edge]] = _weighted([route], options.weight_property)
        layout = replace(layout, edge=edge, count_edges=options.count_edges)
    return _within_limits(ViewDefinition((layout,), hops, (), options.orientation, options.count_edges))


def path_definition(connection: Connection, options: PathOptions, camel_case: bool = False) -> ViewDefinition:
    from tspmg_neo4j.database.describing.syntax import parse_path

    parameters = options.parameters or {}
    first, route = parse_path(options.path, parameters)
    nodes = [first, *(step.node for step in route)]
    stops = _stops(nodes, options.positions)
    layouts = []
    for node in (nodes[at] for at in stops):
        try:
            own = PositionOptions.parse(options.positions[node.variable], camel_case=camel_case)
            layouts.append(_layout(connection, node, own, parameters))
        except TspmgError as error:
            raise type(error)(f'At the position "{node.variable}": ', *error.args) from None
    hops = [(*route[start : end - 1], route[end - 1]._replace(node=Element())) for start, end in pairwise(stops)]
    definition = ViewDefinition(
        tuple(layouts),
        _weighted(hops, options.weight_property),
        tuple(nodes[at].variable for at in stops),
        count_edges=options.count_edges,
    )
    return _within_limits(definition)


def _stops(nodes: list[Element], positions: Mapping[str, Any]) -> list[int]:
    """Return the places of the positions among the nodes of a path."""
    places = {node.variable: at for at, node in enumerate(nodes) if node.variable}
    for name in positions:
        if name not in places:
            near = did_you_mean(name, places)
            raise TspmgError(Option("positions"), f' names "{name}", which is no node of the path.{near}')
    for end in (nodes[0], nodes[-1]):
        if len(nodes) == 1 or end.variable not in positions:
            raise TspmgError(
                "A path must lead from one position to another, but it has (",
                end.words,
                ") at one end. Give both ends a variable, and say in ",
                Option("positions"),
                " where their transactions are.",
            )
    if len(positions) > limits.MAX_LENGTH + 1:
        raise TooLargeError(Option("positions"), f" may have at most {limits.MAX_LENGTH + 1} names.")
    return sorted(places[name] for name in positions)


def _weighted(hops: Sequence[Route], names: Sequence[str]) -> tuple[Route, ...]:
    """Give the steps their weights. `r.count` is for the relationship `r`, and a bare name is for every hop."""
    routes = [list(hop) for hop in hops]
    variables = {
        step.relationship.variable: (hop, at) for hop, route in enumerate(hops) for at, step in enumerate(route)
    }
    for given in names:
        variable, _, name = given.partition(".")
        if variable and name and variable in variables:
            places = [variables[variable]]
        else:
            name = given
            places = [(hop, 0) for hop in range(len(hops))]
            _refuse_long_hops(hops, given)
        quote(name)
        for hop, at in places:
            if any(step.weight for step in routes[hop]):
                raise TspmgError(Option("weight_property"), " names two weights for one hop, which can have one.")
            routes[hop][at] = routes[hop][at]._replace(weight=name)
    return tuple(map(tuple, routes))


def _refuse_long_hops(hops: Sequence[Route], weight: str) -> None:
    long = [hop for hop in hops if len(hop) > 1]
    if long:
        raise TspmgError(
            route_words(long[0]),
            " has several relationships. Give the one with the weight a variable, as in -[r:RATED]->, and set ",
            Option("weight_property", f"r.{weight.rpartition('.')[2]}"),
            ".",
        )


def _layout(
    connection: Connection, vertex: Element, options: PositionOptions, parameters: Mapping[str, Any]
) -> VertexLayout:
    storage = _storage(options, parameters)
    for name in (*storage.properties, options.key_property, options.time_property, options.transactions_on):
        if name is not None:
            quote(name)
    on = options.transactions_on
    if on and is_fragment(on):
        raise TspmgError(Option("transactions_on"), " takes the name of a relationship type, not a fragment.")
    via = typed(on) if on else _route("transactions_via", options.transactions_via, parameters)
    naming = Naming(vertex.names)
    return VertexLayout(connection, vertex, naming, storage, via, bool(on), key_property=options.key_property)


def _storage(options: PositionOptions, parameters: Mapping[str, Any]) -> TransactionStorage:
    form: Literal["strings", "items", "text"] = "strings"
    properties: tuple[str, ...] = (DEFAULT_PROPERTY,)
    if options.item_properties:
        form = "items"
        properties = options.item_properties
    elif options.text_property is not None:
        form = "text"
        properties = (options.text_property,)
    elif options.transactions_property is not None:
        properties = (options.transactions_property,)
    return TransactionStorage(
        form=form,
        properties=properties,
        separator=options.separator,
        is_separator_given="separator" in options.model_fields_set,
        is_stored_form=properties == (DEFAULT_PROPERTY,) and options.separator == "|",
        fold_case=options.fold_case,
        synonyms=options.synonyms if isinstance(options.synonyms, Path) else tuple((options.synonyms or {}).items()),
        named=isinstance(options.items_property, tuple) and bool(options.items_property),
        bands=tuple(sorted((options.bands or {}).items())),
        items_via=_route("items_via", options.items_via, parameters),
        broader=options.broader,
        broader_via=_route("broader_via", options.broader_via, parameters),
        text_options=options.text_options if form == "text" else None,
        check_input=options.check_input,
        time_property=options.time_property,
        time_format=options.time_format,
    )


def _route(option: str, text: str | None, parameters: Mapping[str, Any]) -> Route:
    if text is None:
        return ()
    if not is_fragment(text):
        quote(text)
        return typed(text)
    from tspmg_neo4j.database.describing.syntax import parse_fragment

    return parse_fragment(text, option, parameters)


def _within_limits(definition: ViewDefinition) -> ViewDefinition:
    if max(map(len, definition.routes)) > limits.MAX_FRAGMENT_RELATIONSHIPS:
        raise TooLargeError(f"A hop or fragment may have at most {limits.MAX_FRAGMENT_RELATIONSHIPS} relationships.")
    for node in definition.nodes:
        for label in node.names:
            quote(label)
            check_label(label)
    return definition
