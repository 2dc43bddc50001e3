"""The panels of the screens. Each is fetched on its own, so that a slow one keeps no other waiting."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from tspmg_neo4j import limits
from tspmg_neo4j.answers import Pattern, Row
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.explorer import frozen
from tspmg_neo4j.explorer.address import BY_KEY, Address
from tspmg_neo4j.explorer.calls import Call
from tspmg_neo4j.explorer.opening import Opening
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.report.nodes import NodeDisplay
from tspmg_neo4j.report.page import page
from tspmg_neo4j.report.story import heading
from tspmg_neo4j.result import Result

Values = dict[str, Any]  # for a template
STARTING_ITEMS = 30
FOUND_ITEMS = 60


class Gap(NamedTuple):
    """A pattern with an empty position to fill."""

    pattern: Pattern
    blank: int


def steps_from(pattern: Pattern, length: int | None) -> dict[str, Gap]:
    """Return the steps `before` and `after` a pattern, where there are any. `length` is the graph's own, if any."""
    if length is None:
        if len(pattern) > limits.MAX_LENGTH:
            return {}
        return {"before": Gap(((), *pattern), 0), "after": Gap((*pattern, ()), len(pattern))}
    if len(pattern) == 1 and length:  # an item that has no position yet can take any
        nothing = ((),) * length
        return {"before": Gap((*nothing, *pattern), length - 1), "after": Gap((*pattern, *nothing), 1)}
    named = [position for position, itemset in enumerate(pattern) if itemset]
    blanks = {"before": named[0] - 1, "after": named[-1] + 1}
    return {side: Gap(pattern, blank) for side, blank in blanks.items() if 0 <= blank <= length}


def without(pattern: Pattern, position: int, length: int | None) -> Pattern:
    """Return a pattern less one of its itemsets, and less the empty ends that the graph does not need."""
    itemsets = [() if place == position else itemset for place, itemset in enumerate(pattern)]
    named = [place for place, itemset in enumerate(itemsets) if itemset]
    if length is None or len(named) == 1:
        return tuple(itemsets[named[0] : named[-1] + 1])
    return tuple(itemsets)


class Panels:
    """Gathers what the panels at one address show."""

    def __init__(self, opening: Opening, address: Address, monitor: Monitor) -> None:
        self._opening = opening
        self._inquiry = opening.finished()
        self._address = address
        self._monitor = monitor

    def values(self, panel: str) -> Values:
        panels: dict[str, Callable[[], Values]] = {
            "map": self._map,
            "findings": lambda: self._rows("findings"),
            "changes": lambda: self._rows("changes"),
            "before": lambda: self._step("before"),
            "after": lambda: self._step("after"),
            "summary": self._summary,
            "history": lambda: self._rows("history"),
            "evidence": self._evidence,
            "search": self._search,
        }
        if panel not in panels:
            raise TspmgError(f'There is no panel "{panel}".')
        return panels[panel]()

    def call(self, panel: str) -> Call:
        """Return the call whose rows a panel shows."""
        inquiry = self._inquiry
        address = self._address
        if panel == "map":
            return inquiry.themes(address.span)
        if panel == "findings":
            return inquiry.findings(address)
        if panel == "changes":
            return inquiry.changes(address)
        if panel == "history":
            return inquiry.history(address, self._placed)
        if panel not in self._steps:
            raise TspmgError(f'No panel "{panel}" has rows here.')
        return inquiry.step(address, *self._steps[panel])

    def result(self, panel: str) -> Result:
        return self._answer(self.call(panel))

    def report(self, panel: str) -> str:
        """Freeze a panel as one page, which opens with the map."""
        call = self.call(panel)
        result = self._answer(call)
        graph = self._inquiry.graph_of(call, self._monitor)
        atlas = frozen.atlas(self._inquiry, (call.themes or call).span, self._monitor)
        background = replace(atlas, evidence=frozen.evidence_of(result, graph, self._display, self._monitor))
        name = self._inquiry.options.title
        title = f"{name} · {heading(result)}" if name else None
        return page(result, title, self._inquiry.terms, self._display, background)

    def _answer(self, call: Call) -> Any:
        return self._inquiry.answer(call, self._monitor)

    @cached_property
    def _pattern(self) -> Pattern:
        if not any(self._address.pattern):
            raise TspmgError("This address names no pattern.")
        return self._address.pattern

    @cached_property
    def _steps(self) -> dict[str, Gap]:
        return steps_from(self._pattern, self._inquiry.length)

    @cached_property
    def _placed(self) -> Pattern:
        """The pattern. Where the graph has positions, a lone item takes one at which it is held, best the dated."""
        length = self._inquiry.length
        if not length or len(self._pattern) > 1:
            return self._pattern
        positions = dict.fromkeys([self._inquiry.at, *range(length + 1)])
        choices = [self._inquiry.alone(self._pattern[0], position) for position in positions]
        rows = self._answer(self._inquiry.figures(self._address, choices)).rows
        return next((row["pattern"] for row in rows if row["support"]), choices[0])

    @cached_property
    def _display(self) -> NodeDisplay | None:
        options = self._inquiry.options
        link = self._address.link or options.link
        show = self._address.show or options.vertex_property
        if not (show or link or options.show_keys):
            return None
        return NodeDisplay(self._opening.view, None if show == BY_KEY else show, link)

    def _map(self) -> Values:
        atlas = frozen.atlas(self._inquiry, self._address.span, self._monitor)
        commonest = self._inquiry.items_like("", STARTING_ITEMS)
        return {"result": atlas.themes, "trend": atlas.theme_trend, "commonest": commonest}

    def _rows(self, panel: str) -> Values:
        return {"result": self.result(panel)}

    def _step(self, side: str) -> Values:
        return {"result": self.result(side), "step": self._steps[side]}

    def _summary(self) -> Values:
        values: Values = {"theme": None, "themes": None, "tested": None, "parents": [], "children": []}
        items = [item for itemset in self._pattern for item in itemset]
        map_span = self._address.map_span
        if map_span is not None:
            values["themes"] = self._answer(self._inquiry.themes(map_span))
            if len(items) == 1:
                values["theme"] = next((row for row in values["themes"].rows if row["text"] == items[0]), None)
        elif len(items) == 1:
            values["parents"], values["children"] = self._inquiry.relatives(items[0], FOUND_ITEMS)
        values["tested"] = self._tested_step()
        return values | {"result": self._answer(self._inquiry.figures(self._address, [self._placed]))}

    def _tested_step(self) -> tuple[Result, Row, str] | None:
        """Find the pattern among the rows that lead to it, where its last or first step was tested against chance."""
        pattern = self._pattern
        named = [position for position, itemset in enumerate(pattern) if itemset]
        if len(named) < 2:
            return None
        for which, blank in (("last", named[-1]), ("first", named[0])):
            result = self._answer(self._inquiry.step(self._address, pattern, blank))
            for row in result.rows:
                if row["pattern"] == pattern and row["within_chance"] is not None:
                    return result, row, which
        return None

    def _evidence(self) -> Values:
        values: Values = {"properties": self._opening.property_names, "evidence": None, "problem": ""}
        try:
            if self._display:
                explanation = self._explanation()
                [values["evidence"]] = self._display.evidence([explanation])
                values["pattern"] = explanation.pattern
        except TspmgError as refusal:  # the form stays, so that a wrong link can be put right
            values["problem"] = str(refusal)
        return values

    def _explanation(self) -> Any:
        """The holders of a lone item all count alike, so it is traced as the end of a link, where it is one."""
        if self._inquiry.length is None and len(self._pattern) == 1:
            linked = self._answer(self._inquiry.evidence(self._address, ((), *self._pattern)))
            if linked.vertices:
                return linked
        return self._answer(self._inquiry.evidence(self._address, self._placed))

    def _search(self) -> Values:
        text = self._address.search.strip()
        items = self._inquiry.items_like(text, FOUND_ITEMS)
        return {"items": items, "hint": "" if items else self._inquiry.nearest(text)}
