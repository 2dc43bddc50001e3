"""The option `broader`, a mapping or a file, becomes a column of items and a column of their parents."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.graph.cells import split
from tspmg_neo4j.graph.columns import TEXT, as_names
from tspmg_neo4j.reading.pairs import PairFile
from tspmg_neo4j.reading.spelling import Spelling

_PARENTS = PairFile(
    "broader",
    "parent",
    {"child", "narrower", "source", "subcategory", "tag", "topic"},
    {"broader", "category", "group", "parent", "parents", "target"},
)


def parent_pairs(
    broader: Mapping[str, str | Sequence[str]] | Path, spelling: Spelling, encoding: str | None = None
) -> tuple[pa.Array, pa.Array]:
    """Return a row for each item and each of its parents, both spelt as the items of transactions are."""
    if isinstance(broader, Path):
        pairs = _PARENTS.read(broader, encoding)
        children = [child for child, _ in pairs]
        lists = split(pa.array([cell for _, cell in pairs], TEXT), "|")
    else:
        children = list(broader)
        lists = pa.array([[own] if isinstance(own, str) else own for own in broader.values()], pa.list_(TEXT))
    given = as_names(pa.array(children, TEXT)).take(pc.list_parent_indices(lists)), as_names(lists.flatten())
    items, parents = (spelling.renamed(names) for names in given)
    # An item and its parent that are spelt alike only now have become one item, which is no cycle.
    is_kept = pc.or_(pc.not_equal(items, parents), pc.equal(*given))
    return items.filter(is_kept), parents.filter(is_kept)
