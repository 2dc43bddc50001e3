"""Items that are replaced by their groups, such as their themes."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.answers import Answer
from tspmg_neo4j.errors import Private, TspmgError, listed
from tspmg_neo4j.graph import codec
from tspmg_neo4j.graph.columns import TEXT, as_names
from tspmg_neo4j.graph.transactions import Transactions

Groups: TypeAlias = "Answer | Mapping[Any, Any] | Grouping"


class Grouping(NamedTuple):
    """Items, each with the name of its group."""

    items: pa.LargeStringArray
    groups: pa.LargeStringArray

    @classmethod
    def of(cls, given: Groups) -> "Grouping":
        """Read a result of `themes`, or a mapping from item to group."""
        if isinstance(given, Grouping):
            return given
        if isinstance(given, Answer):
            if given.question != "themes":
                raise TspmgError(f"grouped takes a result of themes, not one of {given.question}.")
            if not given.rows:
                raise TspmgError("The result has no themes, so there is nothing to group the items by.")
            given = {item: row["text"] for row in given.rows for item in row["items"]}
        if not isinstance(given, Mapping):
            raise TspmgError(
                f"grouped takes a result of themes, or a mapping from item to group, not a {type(given).__name__}."
            )
        pairs = {item: group for item, group in given.items() if group is not None and group == group}  # nor NaN
        for item, group in pairs.items():
            if not isinstance(group, str) and hasattr(group, "__iter__"):
                raise TspmgError(f"grouped maps each item to the name of one group, but {listed([item])} to several.")
        return cls(_names(pairs), _names(pairs.values()))

    def applied(self, table: Transactions) -> Transactions:
        """Return the transactions with their groups as items. Those that lose all their items stay, empty."""
        groups = self.groups.take(pc.index_in(table.items, self.items)).fill_null("")
        grouped = codec.renamed(table, groups)
        if not len(grouped.items):
            raise TspmgError(
                "No item of the graph is in a group.",
                Private(f" The graph has {listed(table.items[:4], 3)}, and the groups {listed(self.items[:4], 3)}."),
            )
        return grouped


def _names(values: Any) -> pa.LargeStringArray:
    """Write values as the readers write items: the number 1.0 is `1`."""
    texts = [str(int(value)) if isinstance(value, float) and value.is_integer() else str(value) for value in values]
    return as_names(pa.array(texts, TEXT))
