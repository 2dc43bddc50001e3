"""Binds a view's shape to a database: checks that each name finds something, and chooses the keys."""

from dataclasses import replace
from functools import partial
from itertools import combinations

from tspmg_neo4j.database.describing.dead_ends import ALL, Reach, check_property, check_route
from tspmg_neo4j.database.describing.from_options import path_text
from tspmg_neo4j.database.describing.naming import Naming
from tspmg_neo4j.database.describing.routes import (
    Element,
    Route,
    Step,
    backward,
    ending_in,
    option_text,
    route_text,
    typed,
)
from tspmg_neo4j.database.describing.view_cypher import DEFAULT_PROPERTY, KEYS_PROPERTY, TIMES_PROPERTY, Layout, Shape
from tspmg_neo4j.database.session import schema
from tspmg_neo4j.database.session.queries import OWN_LABELS, template
from tspmg_neo4j.errors import Option, TspmgError, Words, did_you_mean


def bound(shape: Shape) -> Shape:
    """Return the shape with each layout's labels, keys and stored times as the database has them now."""
    [(labels, types, properties)] = shape.layouts[0].connection.read(template("schema/names"))
    for label in (label for node in shape.nodes for label in node.names if label not in labels):
        raise TspmgError(f'No node has the label "{label}".{did_you_mean(label, {*labels} - {*OWN_LABELS})}')
    _check_types([name for relationship in shape.relationships for name in relationship.names], types)
    ours = Element(tuple(label for label in OWN_LABELS if label in labels))
    layouts = [replace(layout, shares_labels=_overlaps(ours, layout)) for layout in shape.layouts]
    shape = replace(shape, layouts=tuple(layouts))
    if shape.layouts[0].edge:
        _check_edge(shape.layouts[0], shape.layouts[0].edge, types)
    for at, hop in enumerate(shape.hops):
        check_route(Reach(shape.at(at)), hop, partial(_hop_advice, shape, at), shape.at(at + 1).vertex)
    layouts = _named([_labelled(shape, at) for at in range(len(layouts))])
    for position, layout in enumerate(layouts):
        try:
            _check_holdings(layout)
        except TspmgError as error:
            error.args = (
                *[f'At the position "{name}": ' for name in shape.positions[position : position + 1]],
                *error.args,
            )
            raise
    return replace(shape, layouts=tuple(_with_stored_lists(layout, properties) for layout in layouts))


def _check_types(names: list[str], types: list[str]) -> None:
    for name in (name for name in names if name not in types):
        raise TspmgError(f'No relationship has the type "{name}".{did_you_mean(name, types)}')


def _overlaps(others: Element, layout: Layout) -> bool:
    """Whether a node with one of the labels of `others` has one of the layout's."""
    if not others.names or not layout.vertex.names:
        return bool(others.names)
    query = layout.query(
        "view/shares_labels", others=others.any_of, vertex=Element(layout.vertex.names).test("n", False)
    )
    return layout.read(query)[0]["shared"]


def _with_stored_lists(layout: Layout, properties: list[str]) -> Layout:
    """Add the times and keys that `load` keeps beside the transactions, if the database may have any."""
    contents = layout.contents
    if (contents.form, contents.properties) != ("strings", (DEFAULT_PROPERTY,)):
        return layout
    times, keys = (name if name in properties else None for name in (TIMES_PROPERTY, KEYS_PROPERTY))
    return replace(
        layout, contents=replace(contents, time_property=contents.time_property or times, keys_property=keys)
    )


def _check_edge(layout: Layout, edge: Step, types: list[str]) -> None:
    """Refuse types that join no two vertices, unless the graph just has no edges."""
    start, names = Reach(layout), [*edge.relationship.names]
    if not {*names} <= {*types} or not start.then(edge._replace(node=layout.vertex)).exists():
        is_misspelt = any(did_you_mean(name, types) for name in names if name not in types)
        leads_out = start.then(edge._replace(orientation="UNDIRECTED")).exists()
        if is_misspelt or leads_out or start.then(*ending_in(typed(), layout.vertex)).exists():
            _check_types(names, types)
            check_route(start, typed(*names), _edge_advice, layout.vertex)


def _edge_advice(route: Route) -> Words:
    return ["In place of ", Option("relationship_types"), ", try ", Option("edge_pattern", route_text(route)), "."]


def _hop_advice(shape: Shape, at: int, route: Route) -> Words:
    if not shape.positions:
        return ["Try ", Option("edge_pattern", route_text(route)), "."]
    return [
        "Try ",
        Option("path", path_text(replace(shape, hops=(*shape.hops[:at], route, *shape.hops[at + 1 :])))),
        ".",
    ]


def _labelled(shape: Shape, at: int) -> Layout:
    """Give a position that has no label those of the nodes at which the path arrives there."""
    layout = shape.layouts[at]
    if layout.vertex.names:
        return layout
    reach = Reach(shape.at(at - 1), shape.hops[at - 1]) if at else Reach(shape.at(1), backward(shape.hops[0]))
    found = reach.facts("[labels(n)]", most=ALL)
    if [] in found:
        raise TspmgError(f'Some nodes at the position "{shape.positions[at]}" have no label. Name one in the path.')
    return replace(layout, vertex=replace(layout.vertex, names=tuple(sorted({one for own in found for one in own}))))


def _named(layouts: list[Layout]) -> list[Layout]:
    """Give positions at which one node could stand the same naming, since a vertex has only one name."""
    kinds = {layout.vertex.names: {*layout.vertex.names} for layout in layouts}
    for one, other in combinations({layout.vertex.names: layout for layout in layouts}.values(), 2):
        own, others = kinds[one.vertex.names], kinds[other.vertex.names]
        if own & others or _overlaps(other.vertex, one):
            kinds |= {names: own | others for names, kind in kinds.items() if kind & (own | others)}
    given: dict[str, str] = {}
    for label, key in ((label, one.key_property) for one in layouts for label in one.vertex.names):
        if key and given.setdefault(label, key) != key:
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


def _check_holdings(layout: Layout) -> None:
    def advice(option: str, route: Route) -> Words:
        return [] if layout.on else ["Try ", Option(option, option_text(route)), "."]

    contents, vertices, holders = layout.contents, Reach(layout), Reach(layout, layout.via, layout.on)
    if layout.key_property:
        check_property(vertices, layout.key_property)
    if layout.via:
        check_route(vertices, layout.via, partial(advice, "transactions_via"))
    if contents.items_via:
        check_route(holders, contents.items_via, partial(advice, "items_via"))
    for name in contents.properties:
        check_property(holders.then(*contents.items_via) if contents.items_via else holders, name)
    if contents.time_property:
        check_property(holders, contents.time_property)
