"""The broader items of a view: given as a mapping or a file, or found by following item nodes to their parents."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j import limits
from tspmg_neo4j.database.describing.checks import quoting_privately
from tspmg_neo4j.database.describing.dead_ends import Reach
from tspmg_neo4j.database.describing.view_cypher import VertexLayout
from tspmg_neo4j.database.projecting.joins import Joiner
from tspmg_neo4j.database.projecting.pages import UnreadableError, read_pages
from tspmg_neo4j.database.projecting.transaction_arrays import gather, joined, joined_text, spelling_of
from tspmg_neo4j.errors import Option, Private, TooLargeError, TspmgError
from tspmg_neo4j.runtime.arrays import Array


class Ancestry(NamedTuple):
    """A layout's item nodes and all nodes above them, by the numbers of a `Joiner`."""

    nodes: Array  # ascending
    children: Array
    parents: Array


def ancestry(layout: VertexLayout, joiner: Joiner) -> Ancestry:
    """Follow `broader_via`, if the layout has it, a level at a time."""
    storage = layout.storage
    nodes = frontier = np.unique(joiner.number(Reach(layout, layout.via + storage.items_via).all_ids()))
    levels: list[tuple[Array, Array]] = []
    while storage.broader_via and len(frontier):
        if len(levels) > limits.MAX_HIERARCHY_DEPTH:
            raise TooLargeError(
                Option("broader_via"), f" leads up more than {limits.MAX_HIERARCHY_DEPTH} levels, which is the limit."
            )
        children, parents = joiner.matches(storage.broader_via, frontier)
        levels.append((children, parents))
        frontier = np.setdiff1d(parents, nodes)
        nodes = np.union1d(nodes, frontier)
    return Ancestry(nodes, joined(children for children, _ in levels), joined(parents for _, parents in levels))


def parent_names(layouts: tuple[VertexLayout, ...], joiner: Joiner) -> tuple[pa.Array, pa.Array]:
    """Return a column of items and one of their parents, with all that the positions of a view say."""
    pairs = []
    for layout in dict.fromkeys(layouts):
        if layout.storage.broader:
            from tspmg_neo4j.reading.broader import parent_pairs  # it imports the readers of files

            with quoting_privately("The broader items cannot be used."):
                pairs.append(parent_pairs(layout.storage.broader, spelling_of(layout.storage)))
        if layout.storage.broader_via:
            pairs.append(_stored_pairs(layout, joiner))
    return joined_text(children for children, _ in pairs), joined_text(parents for _, parents in pairs)


def _stored_pairs(layout: VertexLayout, joiner: Joiner) -> tuple[pa.Array, pa.Array]:
    found = ancestry(layout, joiner)
    names = _item_names(layout, joiner, found.nodes)
    nameless = np.intersect1d(found.nodes[pc.equal(names, "").to_numpy(zero_copy_only=False)], found.parents)
    if len(nameless):
        raise _no_name(layout, Private(joiner.names(nameless[:1])[0].as_py(), "one"))
    names = spelling_of(layout.storage).renamed(names)
    children = names.take(np.searchsorted(found.nodes, found.children))
    parents = names.take(np.searchsorted(found.nodes, found.parents))
    # A city may have the name of its country. They are then one item, which is not its own parent.
    is_kept = pc.or_(pc.not_equal(children, parents), found.children == found.parents)
    return children.filter(is_kept), parents.filter(is_kept)


def _item_names(layout: VertexLayout, joiner: Joiner, nodes: Array) -> pa.LargeStringArray:
    """Return the item that each node stands for, or `""` unless that is exactly one."""
    own = layout.at_items()
    try:
        rows = gather(own.storage, (page.cells for page in read_pages(own, joiner.ids(nodes)) if page.cells))
    except UnreadableError:
        raise _no_name(layout, "one") from None
    table = rows.transactions
    is_single = np.diff(table.offsets) == 1
    items = np.full(len(nodes), -1)
    items[rows.owners[is_single]] = table.members[table.offsets[:-1][is_single]]
    return table.items.take(pa.array(items, mask=items < 0)).fill_null("")


def _no_name(layout: VertexLayout, node: str) -> TspmgError:
    return TspmgError(
        "A node that ",
        Option("broader_via"),
        f' reaches needs a string or a number in "{layout.storage.properties[0]}" as its name, but ',
        node,
        " has none.",
    )
