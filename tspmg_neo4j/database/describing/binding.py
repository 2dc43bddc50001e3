"""Binds a view's definition to a database: checks that each name finds something, and chooses the keys."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations

from tspmg_neo4j.database.describing.dead_ends import ALL, Reach, check_property, check_route
from tspmg_neo4j.database.describing.description import path_words
from tspmg_neo4j.database.describing.naming import Naming
from tspmg_neo4j.database.describing.routes import (
    Element,
    Route,
    Step,
    backward,
    ending_in,
    option_text,
    route_words,
    typed,
)
from tspmg_neo4j.database.describing.view_cypher import (
    DEFAULT_PROPERTY,
    KEYS_PROPERTY,
    TIMES_PROPERTY,
    VertexLayout,
    ViewDefinition,
)
from tspmg_neo4j.database.session import schema
from tspmg_neo4j.database.session.queries import OWN_LABELS, template
from tspmg_neo4j.errors import Option, TspmgError, Words, did_you_mean

_SEEN_FOR_WEIGHT = 100  # relationships of each step


def bound(definition: ViewDefinition) -> ViewDefinition:
    """Return the definition with each layout's labels, keys and stored times as the database has them now."""
    [(labels, types, properties)] = definition.layouts[0].connection.read(template("schema/names"))
    _check_labels([label for node in definition.nodes for label in node.names], labels)
    _check_types([name for relationship in definition.relationships for name in relationship.names], types)
    ours = Element(tuple(label for label in OWN_LABELS if label in labels))
    layouts = [replace(layout, shares_labels=_overlaps(ours, layout)) for layout in definition.layouts]
    definition = replace(definition, layouts=tuple(layouts))
    if layouts[0].edge:
        _check_edge(layouts[0], layouts[0].edge, types)
    for at, hop in enumerate(definition.hops):
        check_route(Reach(definition.at(at)), hop, partial(_hop_advice, definition, at), definition.at(at + 1).vertex)
    layouts = _named([_labelled(definition, at) for at in range(len(layouts))])
    for position, layout in enumerate(layouts):
        try:
            _check_holdings(layout)
        except TspmgError as error:
            if definition.positions:
                error.args = (f'At the position "{definition.positions[position]}": ', *error.args)
            raise
    _check_weight_properties(definition)
    return replace(
        definition,
        layouts=tuple(_with_stored_lists(layout, properties) for layout in layouts),
        has_unasked_weight="weight" in properties and _has_unasked_weight(definition),
        passed_keys=_passed_keys(definition.hops, layouts),
    )


def _check_labels(names: list[str], labels: list[str]) -> None:
    for name in names:
        if name not in labels:
            hint = _hint(name, set(labels) - set(OWN_LABELS), "node_labels")
            raise TspmgError(f'No node has the label "{name}".', *hint)


def _check_types(names: list[str], types: list[str]) -> None:
    for name in names:
        if name not in types:
            raise TspmgError(f'No relationship has the type "{name}".', *_hint(name, types, "relationship_types"))


def _hint(unknown: str, known: Iterable[str], option: str) -> Words:
    several = [name.strip() for name in re.split("[|,]", unknown)]
    if len(several) > 1:
        return [" For several, give a list: ", Option(option, several), "."]
    return [did_you_mean(unknown, known)]


def _edge_relationships(definition: ViewDefinition) -> Iterator[tuple[Step, Reach]]:
    """Yield each step of each hop, with the relationships that it reaches."""
    for hop, route in enumerate(definition.edge_routes):
        for at, step in enumerate(route):
            yield step, Reach(definition.at(hop), route[: at + 1], on=True)


def _check_weight_properties(definition: ViewDefinition) -> None:
    for step, relationships in _edge_relationships(definition):
        if step.weight and relationships.exists():
            check_property(relationships, step.weight)


def _has_unasked_weight(definition: ViewDefinition) -> bool:
    if definition.count_edges or definition.weight_properties:
        return False
    reached = (relationships for _, relationships in _edge_relationships(definition))
    return any("weight" in relationships.facts("keys(n)", most=_SEEN_FOR_WEIGHT) for relationships in reached)


def _overlaps(others: Element, layout: VertexLayout) -> bool:
    """Whether a node with one of the labels of `others` has one of the layout's."""
    if not others.names or not layout.vertex.names:
        return bool(others.names)
    query = layout.query(
        "view/shares_labels", others=others.any_of, vertex=Element(layout.vertex.names).test("n", False)
    )
    return layout.read(query)[0]["shared"]


def _with_stored_lists(layout: VertexLayout, properties: list[str]) -> VertexLayout:
    """Add the times and keys that `load` keeps beside the transactions, if the database may have any."""
    storage = layout.storage
    if (storage.form, storage.properties) != ("strings", (DEFAULT_PROPERTY,)):
        return layout
    if TIMES_PROPERTY in properties and not storage.time_property:
        storage = replace(storage, time_property=TIMES_PROPERTY)
    if KEYS_PROPERTY in properties:
        storage = replace(storage, keys_property=KEYS_PROPERTY)
    return replace(layout, storage=storage)


def _check_edge(layout: VertexLayout, edge: Step, types: list[str]) -> None:
    """Refuse types that join no two vertices, unless the graph just has no edges."""
    start = Reach(layout)
    names = list(edge.relationship.names)
    if set(names) <= set(types) and start.then(edge._replace(node=layout.vertex)).exists():
        return
    is_misspelt = any(did_you_mean(name, types) or "|" in name for name in names if name not in types)
    leads_out = start.then(edge._replace(orientation="UNDIRECTED")).exists()
    if is_misspelt or leads_out or start.then(*ending_in(typed(), layout.vertex)).exists():
        _check_types(names, types)
        check_route(start, typed(*names), _edge_advice, layout.vertex)


def _edge_advice(route: Route) -> Words:
    return ["In place of ", Option("relationship_types"), ", try ", Option("edge_pattern", route_words(route)), "."]


def _hop_advice(definition: ViewDefinition, at: int, route: Route) -> Words:
    if not definition.positions:
        return ["Try ", Option("edge_pattern", route_words(route)), "."]
    repaired = replace(definition, hops=(*definition.hops[:at], route, *definition.hops[at + 1 :]))
    return ["Try ", Option("path", path_words(repaired)), "."]


def _labelled(definition: ViewDefinition, at: int) -> VertexLayout:
    """Give a position that has no label those of the nodes at which the path arrives there."""
    layout = definition.layouts[at]
    if layout.vertex.names:
        return layout
    reach = (
        Reach(definition.at(at - 1), definition.hops[at - 1])
        if at
        else Reach(definition.at(1), backward(definition.hops[0]))
    )
    found = reach.facts("[labels(n)]", most=ALL)
    if [] in found:
        raise TspmgError(
            f'Some nodes at the position "{definition.positions[at]}" have no label. Name one in the path.'
        )
    return replace(layout, vertex=replace(layout.vertex, names=tuple(sorted({one for own in found for one in own}))))


def _named(layouts: list[VertexLayout]) -> list[VertexLayout]:
    """Give positions at which one node could stand the same naming, since a vertex has only one name."""
    kinds = {layout.vertex.names: {*layout.vertex.names} for layout in layouts}
    for one, other in combinations({layout.vertex.names: layout for layout in layouts}.values(), 2):
        own = kinds[one.vertex.names]
        others = kinds[other.vertex.names]
        if own & others or _overlaps(other.vertex, one):
            kinds |= {names: own | others for names, kind in kinds.items() if kind & (own | others)}
    given: dict[str, str] = {}
    for layout in layouts:
        for label in layout.vertex.names:
            if layout.key_property and given.setdefault(label, layout.key_property) != layout.key_property:
                raise TspmgError(
                    f'A "{label}" node has one name, so its positions must agree in ', Option("key_property"), "."
                )
    is_open = any(label not in given for kind in kinds.values() for label in kind)
    keys = (schema.unique_keys(layouts[0].connection) if is_open else {}) | given
    named = []
    for layout in layouts:
        labels = tuple(sorted(kinds[layout.vertex.names]))
        named.append(replace(layout, naming=Naming(labels, tuple((one, keys[one]) for one in labels if one in keys))))
    return named


def _passed_keys(hops: tuple[Route, ...], layouts: list[VertexLayout]) -> tuple[tuple[str, str], ...]:
    """Return the key properties of the labels that a node inside a hop may have."""
    inner = [step.node for hop in hops for step in hop[:-1]]
    if not inner:
        return ()
    keys = {label: key for label, key in schema.unique_keys(layouts[0].connection).items() if label not in OWN_LABELS}
    for layout in layouts:
        keys |= dict(layout.naming.keys)
    if all(node.names for node in inner):
        keys = {label: key for label, key in keys.items() if any(label in node.names for node in inner)}
    return tuple(sorted(keys.items()))


def _check_holdings(layout: VertexLayout) -> None:
    def advice(option: str, route: Route) -> Words:
        return [] if layout.on else ["Try ", Option(option, route_words(route, option_text)), "."]

    storage = layout.storage
    vertices = Reach(layout)
    holders = Reach(layout, layout.via, layout.on)
    if layout.key_property:
        check_property(vertices, layout.key_property)
    if layout.via:
        check_route(vertices, layout.via, partial(advice, "transactions_via"))
    if storage.items_via:
        check_route(holders, storage.items_via, partial(advice, "items_via"))
    for name in storage.properties:
        check_property(holders.then(*storage.items_via) if storage.items_via else holders, name)
    if storage.broader_via:
        check_route(holders.then(*storage.items_via), storage.broader_via, partial(advice, "broader_via"))
    if storage.time_property:
        check_property(holders, storage.time_property)
