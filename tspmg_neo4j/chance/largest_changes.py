"""What `compare` and `trend` share: going down the ranking of changes, and saying which of them beat chance."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
import pyarrow as pa

from tspmg_neo4j.answers import Answer, Pattern
from tspmg_neo4j.chance.changes import ChangeTest
from tspmg_neo4j.chance.discoveries import MOST_CREDIT, bar, bar_after, log_weights
from tspmg_neo4j.chance.tails import surprise_of, z_of
from tspmg_neo4j.counting.matrices import column_sums
from tspmg_neo4j.errors import Option, TspmgError, Words, either
from tspmg_neo4j.options.changes import CompareOptions
from tspmg_neo4j.planning.sources import Minable, length_of
from tspmg_neo4j.report.variety import Variety
from tspmg_neo4j.rows.builder import RowBuilder
from tspmg_neo4j.rows.patterns import NamedPatterns, numbered_itemsets, several_patterns
from tspmg_neo4j.rows.table import RowTable
from tspmg_neo4j.runtime.arrays import Floats, Mask
from tspmg_neo4j.runtime.tolerances import DIGITS, rounded
from tspmg_neo4j.search.constraints import Constraints, item_ids
from tspmg_neo4j.search.overlap import common_numbers

Asked = TypeVar("Asked", bound=CompareOptions)

_MARKED = 0.05  # the significance by which rows are marked, if none is asked for
_CREDITED = 100  # of the largest changes, those that beat chance lower the bar for all. So `k` does not move it
_DEEPEST = 1000  # changes that are looked at where some are skipped
_DEEPEST_PER_ROW = 10  # if that gives more
_SURELY_BELOW = 0.99  # of a z that was rounded
_TRACING = 0.1  # the share of the time limit that the z of all rows may take


class Change(NamedTuple):
    pattern: Pattern
    amount: float  # a difference or a slope
    frequency: float  # the highest that the pattern has in any of the graphs


class Changes(Protocol):
    """The changes of one question."""

    @property
    def builders(self) -> Sequence[RowBuilder]:
        """One for each graph."""

    @property
    def test(self) -> ChangeTest:
        """It is asked for only once a pattern has changed."""

    def largest(self, options: CompareOptions, k: int | None) -> list[Change]:
        """Search for the `k` largest that the options allow, and return them `by_size`."""

    def of(self, patterns: Sequence[Pattern]) -> list[Change]: ...

    def describe(self, changes: Sequence[Change]) -> RowTable: ...


def parse_question(
    model: type[Asked], graphs: Sequence[Minable], patterns: NamedPatterns | Answer | None, values: Mapping[str, Any]
) -> tuple[Asked, list[Pattern] | None]:
    """Return the options in force, and the patterns that are named, if any. Those give the length."""
    length = values["length"]
    named = None
    if patterns is not None:
        named, own_length = several_patterns(patterns)
        if length not in (None, own_length):
            raise TspmgError("The patterns have ", Option("length", own_length), f", not {length!r}.")
        length = own_length
    asked = model.parse_after(patterns, {**values, "length": length_of(graphs, length)})
    if named is not None and asked.search_options:
        raise TspmgError("Named patterns are not searched for, so they take no ", *either(*asked.search_options), ".")
    return asked, named


def by_size(changes: Sequence[Change]) -> list[Change]:
    """Order changes by their size, then as `mine` does."""
    sizes = rounded(np.array([abs(change.amount) for change in changes]), DIGITS - 2)
    frequencies = rounded(np.array([change.frequency for change in changes]), DIGITS - 1)

    def rank(place: int) -> tuple[float, float, int, Pattern]:
        pattern = changes[place].pattern
        return -sizes[place], -frequencies[place], sum(map(len, pattern)), pattern

    return [changes[place] for place in sorted(range(len(changes)), key=rank)]


def change_table(changes: Changes, options: CompareOptions, named: Sequence[Pattern] | None) -> RowTable:
    """Return the largest changes that the options keep, among the `named` patterns or else among all."""
    folds = options.fold_mirrors and changes.builders[-1].evidence.has_mirrors(options)
    if named is None:
        judge = _Judge(changes, options)
        shortlist = _Shortlist(options, options.row_limit, folds, judge)
        _search(changes, options, shortlist)
    else:
        candidates = by_size(changes.of(list(dict.fromkeys(named))))
        judge = _NamedJudge(changes, options, candidates)
        shortlist = _Shortlist(options, options.k, folds, judge)
        shortlist.offer([change for change in candidates if options.takes(change.amount)])
    table = changes.describe(shortlist.kept)
    table.applied = {"fold_mirrors": folds}
    if named is not None:
        table.applied["named"] = True
    if not shortlist.full and not table.notes:
        sampled = named is None and changes.builders[-1].evidence.sample is not None
        table.notes = shortlist.skipped_notes() or _why_few(options, len(table), sampled)
    judge.mark(table, shortlist.kept)
    return table


class _Judge:
    """Says which changes beat chance, given all the patterns that the search could have returned."""

    def __init__(self, changes: Changes, options: CompareOptions) -> None:
        self.changes = changes
        self.options = options
        self.significance = options.significance or _MARKED
        self.largest: list[Change] | None = None  # those that give credit, once they are known
        self._log_directions = math.log(2 if options.direction == "both" else 1)
        self._z: dict[Pattern, float] = {}

    def mark(self, table: RowTable, rows: Sequence[Change]) -> None:
        """Add the columns `z` and `within_chance`, for as many rows as the time limit allows."""
        tested = rows
        if len(rows) > _CREDITED and rows[0].amount and self.options.deadline and not self.options.significance:
            affordable = _TRACING * self.options.deadline / self.changes.test.work_each
            tested = rows[: max(int(affordable), _CREDITED)]
        z = self._deviates(tested)
        untested = [None] * (len(rows) - len(tested))
        table.columns["z"] = (np.sign(z) * z_of(surprise_of(abs(z))) + 0.0).tolist() + untested
        table.columns["within_chance"] = (~self.beat_chance(tested)).tolist() + untested
        if untested:
            table.notes += [
                f" Only the first {len(tested):,} rows have a z. A longer ",
                Option("time_limit"),
                " gives more.",
            ]

    def beat_chance(self, changes: Sequence[Change]) -> Mask:
        merits = self._merits(changes)
        without_credit = merits >= bar_after(1, self.significance)
        with_most_credit = merits >= bar_after(MOST_CREDIT, self.significance)
        if np.array_equal(without_credit, with_most_credit):
            return without_credit
        return merits >= self._bar

    @cached_property
    def _bar(self) -> float:
        if self.largest is None:
            self.largest = self.changes.largest(self.options, _CREDITED)
        return bar(self._merits(self.largest[:_CREDITED]), self.significance)

    def _deviates(self, changes: Sequence[Change]) -> Floats:
        fresh = [change.pattern for change in changes if change.amount and change.pattern not in self._z]
        if fresh:
            needed = np.zeros(len(fresh))
            if self.options.significance:  # a change that misses even the lowest bar is never shown
                lowest = bar_after(MOST_CREDIT, self.significance) - self._log_shares(fresh) + self._log_directions
                needed = _SURELY_BELOW * z_of(np.maximum(lowest, 0))
            self._z.update(zip(fresh, self.changes.test.z(fresh, needed).tolist(), strict=True))
        return np.array([self._z.get(change.pattern, 0.0) for change in changes])

    def _merits(self, changes: Sequence[Change]) -> Floats:
        if not changes:
            return np.zeros(0)
        shares = self._log_shares([change.pattern for change in changes]) - self._log_directions
        return surprise_of(abs(self._deviates(changes))) + shares

    def _log_shares(self, patterns: Sequence[Pattern]) -> Floats:
        """Return ln of each pattern's share of the significance."""
        items, counts, constraints = self._vocabulary
        itemsets = numbered_itemsets([itemset for pattern in patterns for itemset in pattern], items)
        places = np.arange(len(itemsets)).reshape(len(patterns), -1)
        return log_weights(itemsets, places, counts, constraints)

    @cached_property
    def _vocabulary(self) -> tuple[pa.Array, Floats, Constraints]:
        """The items of all graphs, how often each stands on a path, and the constraints in terms of them."""
        builders = self.changes.builders
        items, numbers = common_numbers([builder.evidence.items for builder in builders])
        counts = np.zeros(len(items))
        for builder, own in zip(builders, numbers, strict=True):
            counts[own] += _item_counts(builder)
        return items, counts, Constraints.of(self.options, items)


class _NamedJudge(_Judge):
    """Allows only for the patterns that were named, and for each alike."""

    def __init__(self, changes: Changes, options: CompareOptions, named: list[Change]) -> None:
        super().__init__(changes, options)
        self.largest = named
        self._count = len(named)

    def _log_shares(self, patterns: Sequence[Pattern]) -> Floats:
        return np.full(len(patterns), -math.log(self._count))


class _Shortlist:
    """Takes changes in order of size, and keeps the first `k` that no rule skips."""

    def __init__(self, options: CompareOptions, k: int | None, folds: bool, judge: _Judge) -> None:
        self.options = options
        self.k = k
        self.folds = folds
        self.judge = judge
        self.variety = Variety(options.required_items, partial(_ancestors, judge.changes.builders))
        self.seen: dict[Pattern, float] = {}
        self.kept: list[Change] = []
        self._skipped: Counter[str] = Counter()  # by the option that asked for it

    @property
    def full(self) -> bool:
        return len(self.kept) == self.k

    def offer(self, changes: Sequence[Change]) -> None:
        fresh = [change for change in changes if change.pattern not in self.seen]
        beating = self.judge.beat_chance(fresh) if self.options.significance else np.ones(len(fresh), bool)
        for change, beats_chance in zip(fresh, beating, strict=True):
            if self.full:
                return
            # Where edges have a direction, a pattern may rise while its mirror image falls. That is news.
            if self.folds and self.seen.get(change.pattern[::-1], 0) * change.amount > 0:
                self._skipped["fold_mirrors"] += 1
            elif not beats_chance:
                self._skipped["significance"] += 1
            elif self.options.varied and not self.variety.admits(change.pattern):
                self._skipped["varied"] += 1
            else:
                self.kept.append(change)
                if self.options.varied:
                    self.variety.add(change.pattern)
            self.seen[change.pattern] = change.amount

    def skipped_notes(self) -> Words:
        """Say which option skipped how many changes."""
        notes: Words = []
        if self._skipped["significance"]:
            tested = len(self.seen) - self._skipped["fold_mirrors"]
            beating = tested - self._skipped["significance"]
            verdict = f"Of the {tested:,} largest changes, {beating or 'none'} beat"
            if tested == 1:
                verdict = "The only change does not beat"
            notes += [f" {verdict} chance at ", Option("significance", self.options.significance), "."]
        if self._skipped["varied"]:
            notes += [" ", Option("varied"), f" skipped {self._skipped['varied']:,} that repeat a larger change."]
        return notes


def _search(changes: Changes, options: CompareOptions, shortlist: _Shortlist) -> None:
    """Offer ever more of the largest changes, until the shortlist is full or there is little hope."""
    k = shortlist.k
    deepest = max(_DEEPEST, _DEEPEST_PER_ROW * (k or 0))
    depth = 2 * k if k and shortlist.folds else k
    narrowed = options
    while True:
        found = changes.largest(narrowed, depth)
        exhausted = depth is None or len(found) < depth
        if narrowed is options and (exhausted or len(found) >= _CREDITED):
            shortlist.judge.largest = found
        spent = len(shortlist.variety.spent)
        shortlist.offer(found)
        if depth is None or exhausted or shortlist.full:
            return
        # Leaving an item out would change which patterns are closed or maximal.
        if len(shortlist.variety.spent) > spent and not (options.closed or options.maximal):
            excluded = (*options.exclude_items, *sorted(shortlist.variety.spent))
            narrowed = options.model_copy(update={"exclude_items": excluded})
            depth = max(depth, _CREDITED)
        elif depth < deepest:
            depth = min(max(4 * depth, _CREDITED), deepest)
        else:
            return


def _why_few(options: CompareOptions, rows: int, sampled: bool) -> Words:
    if sampled:
        some = f"Only {rows:,} of the changes" if rows else "No change"
        return [f"{some} can be told from the luck of sampling. More ", Option("samples"), " may show more."]
    if rows:
        return []
    moves = {"both": "rises or falls", "rising": "rises", "falling": "falls"}[options.direction]
    if not options.search_options:
        return [f"No pattern {moves}."]
    return ["No pattern that meets ", *either(*options.search_options, joint=" and "), f" {moves}."]


def _ancestors(builders: Sequence[RowBuilder], item: str) -> list[str]:
    """Return the names of an item's ancestors in any of the graphs."""
    names = []
    for table in (builder.evidence.transactions for builder in builders):
        if table.ancestors is not None:
            (number,) = item_ids([item], table.items)
            if number >= 0:
                names += table.items.take(table.ancestors.of(number)).to_pylist()
    return names


def _item_counts(builder: RowBuilder) -> Floats:
    """Count for each item the transactions on a path that hold it, at all positions."""
    counter = builder.counter
    counts = np.zeros(len(builder.evidence.items))
    for position, weights in enumerate(counter.standing):
        on_paths = (weights > 0).astype(np.float64)
        counts += column_sums(counter.items(position, ()).counts, len(counts), [on_paths], builder.evidence.executor)[0]
    return counts
