"""From the names in a result back to their nodes. Use the element ids inside `ids_held`, which keeps them valid."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from tspmg_neo4j.database.describing import expressions
from tspmg_neo4j.database.describing.dead_ends import Reach
from tspmg_neo4j.database.describing.view_cypher import Layout
from tspmg_neo4j.database.projecting import transaction_arrays as values
from tspmg_neo4j.database.projecting.pages import PAGE_NODES, faults_traced, read_pages
from tspmg_neo4j.database.session.batches import Batches
from tspmg_neo4j.database.session.queries import quote
from tspmg_neo4j.graph import codec

_NAMES = 50_000  # in one query, each of which reads the whole label if its key has no index


def vertex_nodes(layout: Layout, names: Iterable[str]) -> dict[str, str]:
    """Return the element id of each of `names` that is the name of a node at the layout's position."""
    naming = layout.naming
    seeks = "".join(
        f"UNION MATCH (n:{quote(one)}) WHERE n.{quote(key)} IN $values RETURN n\n" for one, key in naming.keys
    )
    query = layout.query("view/named", seeks=seeks)

    def find(batch: Sequence[str]) -> list[tuple[str, str]]:
        # The key that a node would have → its name. A name may start with its label, where labels share a key.
        keys = {prefix + name: name for name in batch for prefix in naming.prefixes.values()}
        for label, prefix in naming.prefixes.items() if len(naming.labels) > 1 else ():
            keys |= {prefix + name[len(label) + 1 :]: name for name in batch if name.startswith(f"{label}:")}
        stored = {value for key in keys for value in _stored_forms(naming.bare(key))}
        found = layout.read(query, names=[], values=[*stored], keys=keys)[0]["found"] if keys else []
        # Only the rest can be element ids, and the server is slow to refuse a text that is none.
        rest = {name: name for name in {*batch} - {name for name, _ in found}}
        return found + (layout.read(query, names=[*rest], values=[], keys=rest)[0]["found"] if rest else [])

    return {name: node for found in Batches(_NAMES).map(find, [*dict.fromkeys(names)]) for name, node in found}


def item_nodes(layout: Layout, names: Iterable[str]) -> dict[str, list[str]]:
    """Return the element ids of the nodes that each of `names` stands for: none, unless the layout has `items_via`."""
    contents, found = layout.contents, {name: list[str]() for name in names}
    if contents.items_via:
        ids = Reach(layout, layout.via + contents.items_via).all_ids()
        itself = replace(contents, items_via=(), time_property=None, is_item=True)
        own = replace(layout.at_holders(), contents=itself)
        with faults_traced(layout):
            held = values.gather(itself, (page.cells for page in read_pages(own, ids) if page.cells))
        for node, items in zip(held.owners, codec.to_lists(held.transactions).to_pylist(), strict=True):
            for item in found.keys() & items:
                found[item].append(ids[node])
    return {name: nodes for name, nodes in found.items() if nodes}


def property_of(layout: Layout, names: Iterable[str], name: str) -> dict[str, str]:
    """Return a property of the vertices with these names as text, for those that have it."""
    nodes, value = vertex_nodes(layout, names), f"n.{quote(name)}"
    listed = expressions.each(f"[] + {value}", lambda one: f"toStringOrNull({one})")
    query = layout.query("view/property", value=value, texts=listed)
    pages = Batches(PAGE_NODES).map(lambda ids: layout.read(query, ids=ids)[0]["found"], [*nodes.values()])
    texts = {node: ", ".join(filter(None, parts)) for page in pages for node, parts in page}
    return {vertex: texts[node] for vertex, node in nodes.items() if node in texts}


def _stored_forms(key: str) -> list[str | float]:
    forms: list[str | float] = [key]
    with suppress(ValueError):
        forms.append(float(key))
        forms += [whole for whole in [int(key)] if abs(whole) < 2**63]
    return forms
