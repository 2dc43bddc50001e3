"""A result as HTML: a self-contained page, or a cell of a notebook."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from tspmg_neo4j.answers import Answer
from tspmg_neo4j.report import story, wording
from tspmg_neo4j.report.flow import DEFAULT_ROWS, draw

TOLD_ROWS = 100  # the sentences of later rows are tips on the table
PAGE_ROWS = 10_000  # a browser stalls on a much longer table


def page(result: Answer, title: str | None = None) -> str:
    """Write one page that loads nothing: what was analysed, the picture, each row in words, and a sortable table."""
    heading, read = (
        wording.visible(title) if title else story.heading(result),
        wording.named(result.read) if result.read else {},
    )
    return _render("page.html", result, PAGE_ROWS, flow=draw(result), title=heading, read=read, told=TOLD_ROWS)


def notebook_html(result: Answer) -> str:
    """Write the first rows as a table that takes the notebook's own style."""
    return _render("notebook.html", result, DEFAULT_ROWS)


def _render(template: str, result: Answer, rows: int, **values: Any) -> str:
    shown = result.rows[:rows]
    columns = wording.columns(result, shown)
    return _templates().get_template(template).render(result=result, rows=shown, columns=columns, **values)


@cache
def _templates() -> Environment:
    loader = PackageLoader("tspmg_neo4j.report")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.globals |= {"wording": wording, "story": story}
    templates.filters["visible"] = wording.visible
    return templates
