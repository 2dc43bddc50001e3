"""What the explorer answers at each address, as text. It knows nothing of HTTP."""

import threading
from functools import cache, cached_property
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader

from tspmg_neo4j.answers import Record
from tspmg_neo4j.database.database import Database
from tspmg_neo4j.database.views.view import View
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.explorer.address import BY_KEY, Address
from tspmg_neo4j.explorer.calls import view_source
from tspmg_neo4j.explorer.inquiry import Inquiry
from tspmg_neo4j.explorer.opening import Opening
from tspmg_neo4j.explorer.options import ExploreOptions
from tspmg_neo4j.explorer.panels import Panels, steps_from, without
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.reading.graph import Graph
from tspmg_neo4j.report import page

SUGGESTED_ITEMS = 12
_QUICK_READ = 0.3  # seconds, within which no progress is shown
_TEMPLATES = {"before": "step", "after": "step", "findings": "rows", "changes": "rows"}  # others have their own


class Site:
    """Holds one graph at a time: the one that was given, or one of the views that a database suggests."""

    def __init__(self, source: Graph | View | Database, options: ExploreOptions, graph_source: str = "") -> None:
        """`graph_source` is the Python that makes a graph from outside Neo4j, if that is known."""
        self._source = source
        self._options = options
        self._graph_source = graph_source or "graph = ...  # the graph that you gave to explore"
        self._choosing = threading.Lock()
        self._chosen: int | None = None
        self._opening = None if isinstance(source, Database) else Opening(source, options)

    def screen(self, address: Address) -> str:
        """Return a whole page, with an empty place for each panel."""
        if isinstance(self._source, Database) and address.view is None:
            return self._render("choice.html", address)
        opening = self._open(address)
        opening.wait(_QUICK_READ)
        inquiry = opening.inquiry
        if inquiry is None:
            return self._render("reading.html", address, opening=opening)
        steps = {}
        if address.screen == "pattern":
            if not address.of_themes:
                inquiry.require_items(address.pattern)
            steps = steps_from(address.pattern, inquiry.length)
        return self._render("screen.html", address, inquiry, steps=steps, notes=opening.monitor.notes)

    def shortcut(self, address: Address) -> Address | None:
        """Lead a search for an item's very name straight to that item."""
        inquiry = self._opening.inquiry if self._opening and address.view == self._chosen else None
        if address.screen == "search" and inquiry and inquiry.has_item(address.search.strip()):
            return address.to_item(address.search.strip())
        return None

    def panel(self, name: str, address: Address, monitor: Monitor) -> str:
        if name == "views":
            return self._render("views.html", address, views=self._suggestions)
        values = self._panels(address, monitor).values(name)
        template = f"{_TEMPLATES.get(name, name)}.html"
        return self._render(template, address, self._inquiry(address), panel=name, **values)

    def code(self, name: str, address: Address, monitor: Monitor) -> str:
        """Return the Python and the Cypher that give a panel's rows."""
        call = self._panels(address, monitor).call(name)
        view = self._open(address).view
        made_by = view.made_by if view else None
        values: dict[str, Any] = {"python": call.python(view_source(made_by) if made_by else self._graph_source)}
        try:
            values |= {"cypher": call.cypher(made_by), "no_cypher": ""}
        except TspmgError as reason:
            values |= {"cypher": "", "no_cypher": str(reason)}
        return self._render("code.html", address, **values)

    def csv(self, name: str, address: Address, monitor: Monitor) -> str:
        return self._panels(address, monitor).result(name).to_csv()

    def report(self, name: str, address: Address, monitor: Monitor) -> str:
        return self._panels(address, monitor).report(name)

    def items(self, address: Address) -> list[str]:
        return self._inquiry(address).items_like(address.search.strip(), SUGGESTED_ITEMS)

    def problem(self, message: str, whole_page: bool) -> str:
        template = "lost.html" if whole_page else "problem.html"
        return self._render(template, Address(view=self._chosen), problem=message)

    def cancel(self) -> None:
        if self._opening:
            self._opening.cancel()

    def read_again(self) -> None:
        with self._choosing:
            if self._opening:
                self._opening.cancel()
                self._opening = Opening(self._opening.source, self._options)

    @cached_property
    def _suggestions(self) -> list[Record]:
        return self._source.inspect().views if isinstance(self._source, Database) else []

    def _open(self, address: Address) -> Opening:
        with self._choosing:
            if self._opening is not None and address.view == self._chosen:
                return self._opening
            if address.view is None or address.view >= len(self._suggestions):
                raise TspmgError("This address names a view that was not suggested.")
            self.cancel()
            suggestion = self._suggestions[address.view]
            view = getattr(self._source, suggestion["method"])(**suggestion["options"])
            self._opening = Opening(view, self._options)
            self._chosen = address.view
            return self._opening

    def _inquiry(self, address: Address) -> Inquiry:
        return self._open(address).finished()

    def _panels(self, address: Address, monitor: Monitor) -> Panels:
        return Panels(self._open(address), address, monitor)

    def _render(self, template: str, address: Address, inquiry: Inquiry | None = None, **values: Any) -> str:
        terms = inquiry.terms if inquiry else None
        shared = {"address": address, "inquiry": inquiry, "terms": terms, "options": self._options}
        return _templates().get_template(template).render(shared | values)


@cache
def style() -> str:
    return _templates().get_template("explorer.css").render()


@cache
def script() -> str:
    return _templates().get_template("explorer.js").render()


@cache
def _templates() -> Environment:
    environment = page.environment(
        ChoiceLoader([PackageLoader(f"tspmg_neo4j.{one}") for one in ("explorer", "report")])
    )
    environment.globals |= {"without": without, "BY_KEY": BY_KEY}
    return environment
