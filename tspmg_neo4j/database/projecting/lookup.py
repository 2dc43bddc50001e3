"""From the names in a result back to their nodes. Use the element ids inside `ids_held`, which keeps them valid."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from tspmg_neo4j.database.describing import expressions
from tspmg_neo4j.database.describing.naming import Naming
from tspmg_neo4j.database.describing.view_cypher import VertexLayout
from tspmg_neo4j.database.projecting.footprint import Footprint
from tspmg_neo4j.database.projecting.joins import Joiner
from tspmg_neo4j.database.projecting.pages import PAGE_NODES, faults_traced, read_pages
from tspmg_neo4j.database.projecting.parents import ancestry
from tspmg_neo4j.database.projecting.transaction_arrays import gather
from tspmg_neo4j.database.session.batches import Batches
from tspmg_neo4j.database.session.queries import quote
from tspmg_neo4j.graph import codec
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.reading import pipeline

_NAMES = 50_000  # in one query, each of which reads the whole label if its key has no index


class KeyedNode(NamedTuple):
    id: str
    key: str  # as `Naming.key` gives it


def keyed_nodes(layout: VertexLayout, names: Iterable[str]) -> dict[str, KeyedNode]:
    """Return the node of each of `names` that is the name of one at the layout's position."""
    naming = layout.naming
    seeks = (f"UNION MATCH (n:{quote(label)}) WHERE n.{quote(key)} IN $values RETURN n" for label, key in naming.keys)
    by_seek = layout.query("view/named", seeks="\n".join(seeks))
    by_scan = layout.query("view/named", seeks=f"UNION MATCH (n:{layout.labels}) RETURN n")

    def ask(
        query: str, keys: dict[str, str], ids: Sequence[str] = (), values: Sequence[object] = ()
    ) -> dict[str, KeyedNode]:
        found = layout.read(query, keys=keys, names=list(ids), values=list(values))[0]["found"] if keys else []
        return {name: KeyedNode(node, key) for name, node, key in found}

    def find(batch: Sequence[str]) -> dict[str, KeyedNode]:
        keys = _possible_keys(naming, batch)
        found = ask(by_seek, keys, values=list({value for key in keys for value in _stored_forms(naming.bare(key))}))
        # An index finds text and numbers. A key of another type, such as a date, is known only as its text.
        found |= ask(by_scan, {key: name for key, name in keys.items() if name not in found})
        # Only the rest can be element ids, and the server is slow to refuse a text that is none.
        rest = [name for name in batch if name not in found]
        return found | ask(by_seek, {name: name for name in rest}, ids=rest)

    batches = Batches(_NAMES).map(find, list(dict.fromkeys(names)))
    return {name: node for found in batches for name, node in found.items()}


def item_nodes(layout: VertexLayout, names: Iterable[str], among: list[str] | None = None) -> dict[str, list[str]]:
    """Return the element ids of the nodes that each of `names` stands for: none, unless the layout has `items_via`.

    Those are sought `among` some element ids, or else among all item nodes and their parents.
    """
    if not layout.storage.items_via:
        return {}
    monitor = Monitor()
    if among is None:
        joiner = Joiner(layout.connection, Footprint(monitor))
        among = joiner.ids(ancestry(layout, joiner).nodes)
    own = layout.at_items()
    with faults_traced(layout):
        rows = gather(own.storage, (page.cells for page in read_pages(own, among) if page.cells))
    pipeline.finish([rows], monitor)
    found: dict[str, list[str]] = {name: [] for name in names}
    for node, items in zip(rows.owners, codec.to_lists(rows.transactions).to_pylist(), strict=True):
        for item in found.keys() & items:
            found[item].append(among[node])
    return {name: nodes for name, nodes in found.items() if nodes}


def property_of(layout: VertexLayout, names: Iterable[str], name: str) -> dict[str, str]:
    """Return a property of the vertices with these names as text, for those that have it."""
    nodes = {vertex: node.id for vertex, node in keyed_nodes(layout, names).items()}
    value = f"n.{quote(name)}"
    listed = expressions.each(f"[] + {value}", lambda one: f"toStringOrNull({one})")
    query = layout.query("view/property", value=value, texts=listed)
    pages = Batches(PAGE_NODES).map(lambda ids: layout.read(query, ids=ids)[0]["found"], list(nodes.values()))
    texts = {node: ", ".join(filter(None, parts)) for page in pages for node, parts in page}
    return {vertex: texts[node] for vertex, node in nodes.items() if node in texts}


def _possible_keys(naming: Naming, names: Sequence[str]) -> dict[str, str]:
    """Map each key that a node could have to its name. A name starts with its label where labels share a key."""
    keys = {prefix + name: name for name in names for prefix in naming.prefixes.values()}
    if len(naming.labels) > 1:
        for label, prefix in naming.prefixes.items():
            keys |= {prefix + name.removeprefix(f"{label}:"): name for name in names if name.startswith(f"{label}:")}
    return keys


def _stored_forms(key: str) -> list[str | float]:
    forms: list[str | float] = [key]
    with suppress(ValueError):
        forms.append(float(key))
        if abs(int(key)) < 2**63:
            forms.append(int(key))
    return forms
