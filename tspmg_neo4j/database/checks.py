"""Compare a view's options with each other and with the database, which would answer a wrong name with no rows."""

from dataclasses import replace

from tspmg_neo4j.database import schema
from tspmg_neo4j.database.connection import Connection
from tspmg_neo4j.database.layout import Layout
from tspmg_neo4j.database.queries import OWN_LABELS, quote
from tspmg_neo4j.database.view_options import ViewOptions
from tspmg_neo4j.errors import Option, TspmgError, Words, did_you_mean, either

_EXCLUSIVE = (
    ("transactions_property", "items_property"),
    ("transactions_property", "text_property"),
    ("items_property", "text_property"),
    ("transactions_via", "transactions_on"),
    ("items_via", "transactions_on"),
    ("items_via", "text_property"),
)


class VertexError(TspmgError):
    """A fault at one vertex. `anonymous` says the same without its key, for those who may not read the graph."""

    def __init__(self, opening: str, anonymous_opening: str, *rest: str | Option) -> None:
        super().__init__(opening, *rest)
        self.anonymous = TspmgError(anonymous_opening, *rest)


def check_options(options: ViewOptions) -> None:
    """Refuse options that no database could satisfy."""
    given = {name: value for name, value in options if value is not None}
    names = [value for name, value in given.items() if name.endswith(("_property", "_via", "_on"))]
    for name in (*options.node_labels, *options.relationship_types, *names):
        quote(name)
    for label in options.node_labels:
        check_label(label)
    for one, other in _EXCLUSIVE:
        if one in given and other in given:
            raise TspmgError("Give ", *either(one, other), ", not both.")
    for name in ("transactions_via", "transactions_on", "items_via"):
        if name in given and not (options.items_property or options.text_property):
            raise TspmgError(Option(name), " needs ", Option("items_property"), ", the property that holds the items.")


def check_label(label: str) -> None:
    if label in OWN_LABELS:
        raise TspmgError(f'The label "{label}" is kept for runs and jobs, which are never part of a graph.')


def checked_layout(connection: Connection, options: ViewOptions) -> Layout:
    """Return the view's fragments, having made sure that each name is in use and chosen the keys."""
    labels, types = schema.names_in_use(connection)
    for label in options.node_labels:
        if label not in labels:
            raise TspmgError(f'No node has the label "{label}".{did_you_mean(label, {*labels} - {*OWN_LABELS})}')
    if options.key_property:
        keys = dict.fromkeys(options.node_labels, options.key_property)
    else:
        keys = {label: key for label, key in schema.unique_keys(connection).items() if label in options.node_labels}
    layout = Layout(connection, options, dict(sorted(keys.items())), shares_labels=False)
    if {*OWN_LABELS} & {*labels}:
        [(shared,)] = connection.read(layout.query("view/shares_labels", ours="|".join(OWN_LABELS)))
        layout = replace(layout, shares_labels=shared)

    needed = [name for name in (options.transactions_via, options.transactions_on, options.items_via) if name]
    # Where nothing joins two vertices, the graph has no edges whatever their type is called.
    if not {*options.relationship_types} <= {*types} and _exists(layout, f"(n)-->(:{layout.labels})"):
        needed += options.relationship_types
    for name in needed:
        if name not in types:
            raise TspmgError(f'No relationship has the type "{name}".{did_you_mean(name, types)}')
    if options.key_property:
        _check_property(layout, "(n)", "n", options.key_property)
    _check_property(layout, layout.reach("n"), layout.bearer("n"), layout.property_name)
    return layout


def check_types(layout: Layout) -> None:
    """Refuse a view in which any value that should hold items has another type. This reads every such value."""
    allowed, expected = layout.expected_type
    value = layout.value("n")
    query = layout.query("view/wrong_type", pattern=layout.reach("n"), value=value, allowed=allowed)
    for key, found in layout.connection.read(query):
        hint: Words = [" If it is a single transaction, name it as ", Option("items_property"), "."]
        rule = f'The property "{layout.property_name}" must be {expected}'
        fault = f"it is {found.replace(' NOT NULL', '')}."
        raise VertexError(
            f"{rule}, but at the vertex {layout.bare(key)!r} {fault}",
            f"{rule}, but at one vertex {fault}",
            *hint * layout.is_plain,
        )


def _exists(layout: Layout, pattern: str, condition: str = "true") -> bool:
    return layout.connection.read(layout.query("view/exists", pattern=pattern, condition=condition))[0]["found"]


def _check_property(layout: Layout, pattern: str, bearer: str, name: str) -> None:
    if _exists(layout, pattern, f"{bearer}.{quote(name)} IS NOT NULL"):
        return
    options = layout.options
    vertex = " or ".join(f'"{label}"' for label in options.node_labels)
    steps = [step for step in (options.transactions_via, options.transactions_on, options.items_via) if step]
    route = " and then ".join(f'"{step}"' for step in steps)
    if bearer != "n" and not _exists(layout, pattern):
        raise TspmgError(f"No {vertex} node has an outgoing {route} relationship.")
    where = f"No {vertex} node" if bearer == "n" else f"Nothing reached from a {vertex} node by {route}"
    query = layout.query("view/properties", pattern=pattern, bearer=bearer)
    near = did_you_mean(name, [known for (known,) in layout.connection.read(query)])
    raise TspmgError(f'{where} has the property "{name}".{near or " `tspmg inspect` lists the candidates."}')
