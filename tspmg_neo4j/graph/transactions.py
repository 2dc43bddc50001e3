"""Transactions as arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tspmg_neo4j.answers import Rules
from tspmg_neo4j.runtime.arrays import Array, Ids, Mask, Offsets, offsets_of

NO_TIME = np.iinfo(np.int64).min  # as numpy's NaT


class Ancestors(NamedTuple):
    """For each item, all the broader items above it."""

    offsets: Offsets  # item → its stretch of `members`
    members: Ids  # ascending, and never the item itself

    def of(self, item: int) -> Ids:
        return self.members[self.offsets[item] : self.offsets[item + 1]]

    def parents(self, item: int) -> Ids:
        """Return the ancestors of an item that are not above another of them."""
        above = self.of(item)
        return np.setdiff1d(above, np.concatenate([above[:0], *map(self.of, above)]))


@dataclass(frozen=True, eq=False)
class Transactions:
    """Sets of items. An item's id is its place in `items`, so ids sort as the names do."""

    items: pa.LargeStringArray  # distinct, in code-point order
    offsets: Offsets  # transaction → its stretch of `members`
    members: Ids  # item ids, ascending and distinct within a transaction
    keys: Ids | None = None  # transaction → a number that only its copies have too, or -1 if it has none
    times: Offsets | None = None  # transaction → microseconds since 1970 in UTC, or `NO_TIME`
    from_text: Mask | None = None  # item → whether it was made from text. None if no item was
    ancestors: Ancestors | None = None  # a transaction holds those of all its items
    own_sizes: Ids | None = None  # transaction → its number of items before ancestors were added

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def sizes(self) -> Array:
        """For each transaction, its number of items, without the ancestors that were added."""
        return np.diff(self.offsets) if self.own_sizes is None else self.own_sizes

    def take(self, numbers: Array, *, compiled: bool = False) -> Transactions:
        """Return the transactions with these numbers, in this order. Every item keeps its id.

        The `compiled` way is faster, but not worth importing numba for.
        """
        if compiled:
            from tspmg_neo4j.runtime.ragged import take_lists

            offsets, members = take_lists(self.offsets, self.members, numbers)
        else:
            taken = pa.LargeListArray.from_arrays(self.offsets, self.members).take(numbers)
            offsets = taken.offsets.to_numpy()
            members = taken.values.to_numpy()
        return self.with_lists(offsets, members, numbers)

    def with_lists(self, offsets: Offsets, members: Ids, numbers: Array) -> Transactions:
        """Return the transactions with these numbers, whose lists of items the caller has already taken."""
        keys = None if self.keys is None else self.keys[numbers]
        times = None if self.times is None else self.times[numbers]
        own_sizes = None if self.own_sizes is None else self.own_sizes[numbers]
        return replace(self, offsets=offsets, members=members, keys=keys, times=times, own_sizes=own_sizes)

    def arrays(self) -> list[Array | None]:
        """Return all that tells these transactions from others over the same items."""
        return [self.offsets, self.members, self.keys, self.times, self.own_sizes, *(self.ancestors or (None, None))]

    def order_within(self, stretches: Sequence[Offsets]) -> Array:
        """Return an order that sorts each stretch of transactions by a hash of their content."""
        noise = np.random.default_rng(0).integers(2**64, size=len(self.items) + 3, dtype=np.uint64)
        hashes = np.diff(offsets_of(noise[self.members].view(np.int64))[self.offsets]).view(np.uint64)
        for column, factor in zip((self.keys, self.times, self.own_sizes), noise[-3:] | 1, strict=True):
            if column is not None:
                hashes += column.astype(np.uint64) * factor
        starts = np.zeros(len(self) + 1, np.uint64)
        for offsets in stretches:
            starts[offsets] = 1
        bits = np.uint64(len(self).bit_length())
        return np.argsort(np.cumsum(starts[:-1]) << (np.uint64(64) - bits) | hashes >> bits)

    @property
    def copies_agree_in_time(self) -> bool:
        if self.keys is None or self.times is None:
            return True
        some_time = np.zeros(self.keys.max(initial=0) + 2, np.int64)
        some_time[self.keys] = self.times
        return bool(((some_time[self.keys] == self.times) | (self.keys < 0)).all())

    def bound_by(self, rules: Rules) -> bool:
        """Tell whether the rules could remove any sequence of these transactions."""
        return bool(rules.direction or (rules.distinct and self.keys is not None))

    def allowed(self, rules: Rules, sequences: Ids) -> Mask:
        """Tell which sequences count. They are [position, sequence] → transaction, and may be prefixes."""
        allowed = np.ones(sequences.shape[1], bool)
        if rules.distinct and self.keys is not None:
            for one, other in combinations(self.keys[sequences], 2):
                allowed &= (one != other) | (one < 0)
        if rules.direction and self.times is not None:
            times = self.times[sequences]
            steps = rules.direction * np.diff(times, axis=0)
            allowed &= ((steps > 0) & (steps <= (rules.within or np.inf))).all(axis=0) & (times != NO_TIME).all(axis=0)
        return allowed
