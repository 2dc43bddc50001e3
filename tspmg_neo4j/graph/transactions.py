"""Transactions as arrays."""

from __future__ import annotations

from dataclasses import dataclass

import pyarrow as pa

from tspmg_neo4j.arrays import Array, Ids, Offsets


@dataclass(frozen=True, eq=False)
class Transactions:
    """Sets of items. An item's id is its place in `items`, so ids sort as the names do."""

    items: pa.LargeStringArray  # distinct, in code-point order
    offsets: Offsets  # transaction → its stretch of `members`
    members: Ids  # item ids, ascending and distinct within a transaction

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def take(self, rows: Array) -> Transactions:
        """Return the transactions with these numbers, in this order. Every item keeps its id."""
        taken = pa.LargeListArray.from_arrays(self.offsets, self.members).take(rows)
        return Transactions(self.items, taken.offsets.to_numpy(), taken.values.to_numpy())
