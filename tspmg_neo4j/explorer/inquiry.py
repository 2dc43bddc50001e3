"""One graph in memory, and the calls that the screens make of it. Every figure on a page is in the answer to one."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
import pyarrow.compute as pc

import tspmg_neo4j as tspmg
from tspmg_neo4j.answers import Pattern
from tspmg_neo4j.errors import Option, TspmgError, did_you_mean
from tspmg_neo4j.explorer.address import Address, Span
from tspmg_neo4j.explorer.calendar import Calendar
from tspmg_neo4j.explorer.calls import Call
from tspmg_neo4j.explorer.memo import Memo
from tspmg_neo4j.explorer.options import ExploreOptions
from tspmg_neo4j.graph.periods import position_of
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.planning.sources import check_items
from tspmg_neo4j.reading.graph import Graph
from tspmg_neo4j.report.terms import Terms
from tspmg_neo4j.result import Result

BLANK = "?"
ROWS = 20
_REMEMBERED_ANSWERS = 200
_REMEMBERED_GROUPINGS = 2  # each holds a copy of the transactions
_BY_PATH = {"weighting": "paths", "distinct_transactions": True}  # as `discover` and `complete` count


def _dated_position(at: int | str, positions: tuple[str, ...]) -> int:
    if positions:
        return position_of(at, positions, len(positions) - 1)
    if str(at) not in ("0", "-1"):
        raise TspmgError(Option("at", at), " is not allowed: paths of any length have only their ends, 0 and -1.")
    return int(at)


class Inquiry:
    def __init__(self, graph: Graph, options: ExploreOptions) -> None:
        self.graph = graph
        self.options = options
        self.terms = Terms.of(
            graph.origin, graph.positions, noun=options.noun, verb=options.verb, preposition=options.preposition
        )
        self.calendar = Calendar(graph.transactions.times)
        self.length = len(graph.positions) - 1 if graph.positions else None  # if the graph fixes it
        self.at = _dated_position(options.at, graph.positions)
        items = graph.transactions.items
        check_items(list(options.exclude_items), [graph], [items])
        self._holdings = np.bincount(graph.transactions.members, minlength=len(items))
        self._commonest_first = items.take(np.argsort(-self._holdings, kind="stable"))
        self._answers = Memo(_REMEMBERED_ANSWERS)
        self._groupings = Memo(_REMEMBERED_GROUPINGS)

    def answer(self, call: Call, monitor: Monitor) -> Any:
        def work() -> Any:
            function = getattr(tspmg, call.function)
            return function(self.graph_of(call, monitor), monitor=monitor, **dict(call.arguments))

        return self._answers.get(call, work, monitor)

    def remember(self, call: Call, answer: Result) -> None:
        """Take an answer that is already known."""
        self._answers.get(call, lambda: answer, Monitor())

    def graph_of(self, call: Call, monitor: Monitor) -> Graph:
        graph = self.graph
        if call.themes:
            themes = self.answer(call.themes, monitor)
            graph = self._groupings.get(call.themes, lambda: self.graph.grouped(themes), monitor)
        return graph.between(*call.between) if call.between else graph

    def themes(self, span: Span) -> Call:
        return self._call("themes", span, None, **self._excluded)

    def theme_trend(self, themes: Result, span: Span) -> Call:
        patterns = tuple(self.alone((row["text"],), self.at) for row in themes.rows)
        return self._call("trend", span, span, patterns=patterns, **self._periods(span), **_BY_PATH)

    def findings(self, address: Address) -> Call:
        length = max(1, address.hops) if self.length is None else self.length
        return self._call("discover", address.span, None, length=length, k=ROWS, **self._excluded)

    def changes(self, address: Address) -> Call:
        length = address.hops if self.length is None else self.length
        options = {"max_items": 1, "varied": True, **self._periods(address.span), **_BY_PATH, **self._excluded}
        if length:  # or else the commonest items fill the rows, whatever stands beside them
            options |= {"distinct_items": True, "min_lift": 1.5}
        return self._call("trend", address.span, None, length=length, k=ROWS, **options)

    def step(self, address: Address, pattern: Pattern, blank: int) -> Call:
        """Ask what stands at one position of a pattern."""
        options: dict[str, Any] = {} if address.of_themes else self._excluded
        if address.order == "typical":
            options["rank_by"] = "leverage"
        with_blank = (*pattern[:blank], BLANK, *pattern[blank + 1 :])
        return self._call("complete", address.span, address.map_span, pattern=with_blank, k=ROWS, **options)

    def figures(self, address: Address, patterns: Sequence[Pattern]) -> Call:
        return self._call("support", address.span, address.map_span, patterns=tuple(patterns), **_BY_PATH)

    def history(self, address: Address, pattern: Pattern) -> Call:
        options = self._periods(address.span) | _BY_PATH
        return self._call("trend", address.span, address.map_span, patterns=(pattern,), **options)

    def evidence(self, address: Address, pattern: Pattern) -> Call:
        return self._call("explain", address.span, address.map_span, pattern=pattern, top=8, examples=4, **_BY_PATH)

    def _call(self, function: str, span: Span, map_span: Span | None, **arguments: Any) -> Call:
        themes = None if map_span is None else self.themes(map_span)
        return Call(function, tuple(arguments.items()), span, self.at, themes)

    @property
    def _excluded(self) -> dict[str, Any]:
        return {"exclude_items": self.options.exclude_items} if self.options.exclude_items else {}

    def _periods(self, span: Span) -> dict[str, Any]:
        return {"by": self.calendar.period(span), "at": self.at}

    def alone(self, itemset: tuple[str, ...], position: int) -> Pattern:
        """Return the shortest pattern that the graph allows with an itemset at a position."""
        itemsets: list[tuple[str, ...]] = [()] * ((self.length or 0) + 1)
        itemsets[position] = itemset
        return tuple(itemsets)

    def items_like(self, text: str, most: int) -> list[str]:
        """Return the items that hold a text in any case, commonest first."""
        items = self._commonest_first
        found = items.filter(pc.match_substring(items, text, ignore_case=True))
        left_out = set(self.options.exclude_items)
        return [item for item in found[: most + len(left_out)].to_pylist() if item not in left_out][:most]

    def relatives(self, item: str, most: int) -> tuple[list[str], list[str]]:
        """Return the items just above an item, and the commonest of those just below it."""
        items = self.graph.transactions.items
        ancestors = self.graph.transactions.ancestors
        number = self._number(item)
        if ancestors is None or number < 0:
            return [], []
        below = np.searchsorted(ancestors.offsets, np.flatnonzero(ancestors.members == number), side="right") - 1
        below = below[np.argsort(-self._holdings[below], kind="stable")]
        children = islice((one for one in below.tolist() if number in ancestors.parents(one)), most)
        return items.take(ancestors.parents(number)).to_pylist(), [items[one].as_py() for one in children]

    def has_item(self, item: str) -> bool:
        return self._number(item) >= 0

    def require_items(self, pattern: Pattern) -> None:
        unknown = [item for itemset in pattern for item in itemset if not self.has_item(item)]
        if unknown:
            raise TspmgError(f'Nothing holds the item "{unknown[0]}".{self.nearest(unknown[0])}')

    def nearest(self, text: str) -> str:
        return did_you_mean(text, self._commonest_first[:20_000].to_pylist())

    def _number(self, item: str) -> int:
        return pc.index(self.graph.transactions.items, item).as_py()
