"""The answer to a question, with how it was reached."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from tspmg_neo4j.answers import Answer, Record
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.report import export, table

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Result(Answer):
    """Ranked patterns. Unless `exact`, every figure is an estimate, and `low` and `high` bound the frequency at 95%.

    Attributes:
        rows: A `Row` for each pattern, best first.
        columns: The keys of each row.
        total: The weight of all sequences, of which a frequency is a share.
        method, exact, reason: How the answer was reached, and why it is an estimate or has fewer rows than asked for.
        options, random_seed: The question as it was answered, and the seed that repeats a sample.
        samples, effective_samples: The walks kept, and as many of equal weight as are as precise.
        read, origins, timings: What was read, from where and when, and the seconds of each stage.

    >>> result = tspmg.mine(tspmg.datasets.paper_example(), length=1, k=1)
    >>> result.rows[0]["text"], result.rows[0]["support"], result.total
    ('(i1) → (i3)', 8, 12)
    """

    def to_pandas(self) -> pd.DataFrame:
        """Return one row per pattern, best first."""
        import pandas as pd

        return pd.DataFrame(list(self.rows), columns=list(self.columns))

    def series(self) -> pd.DataFrame:
        """Return, for a result of `trend`, each row's frequency in each period: a column for each row."""
        import pandas as pd

        if self.question != "trend":
            raise TspmgError("Only a result of trend has series.")
        periods = pd.Index(self.periods, name=self.options.get("by"))
        texts = [row["text"] for row in self.rows]
        return pd.DataFrame([row["series"] for row in self.rows], index=texts, columns=periods).T

    def to_dict(self) -> Record:
        """Return everything as JSON values, with the rows under `patterns`."""
        about = asdict(replace(self, rows=()))
        del about["rows"]
        return about | {"patterns": list(self.rows)}

    def to_csv(self) -> str:
        """Return the rows as CSV that is safe to open in a spreadsheet."""
        return export.to_csv(self)

    def to_html(
        self,
        title: str | None = None,
        *,
        graph: Any = None,
        view: Any = None,
        vertex_property: str | None = None,
        show_keys: bool = False,
        link: str | None = None,
        noun: str | Sequence[str] = (),
        verb: str | Sequence[str] = (),
        preposition: str | Sequence[str] = (),
    ) -> str:
        """Return one self-contained page, which a colleague can understand alone. It names no vertex unless asked.

        Args:
            title: Its heading.
            graph: The graph or view that was asked. The page then opens with its map of themes, and if vertices are
                shown, each of the first rows unfolds to those behind it.
            view: Where the vertices' properties are, if `graph` is not that view.
            vertex_property, show_keys, link, noun, verb, preposition: As in `ExploreOptions`.
        """
        from tspmg_neo4j.report.nodes import NodeDisplay
        from tspmg_neo4j.report.page import page  # Jinja takes a while to import
        from tspmg_neo4j.report.terms import Terms

        display = None
        if vertex_property or show_keys or link:
            display = NodeDisplay(graph if view is None else view, vertex_property, link)
        background = None
        if graph is not None:
            from tspmg_neo4j.explorer.frozen import background_of

            background = background_of(self, graph, display)
        terms = Terms.of_result(self, noun=noun, verb=verb, preposition=preposition)
        return page(self, title, terms, display, background)

    def plot(self, rows: int = 20) -> Figure:
        """Draw the flow of itemsets, a trend's series as lines, or the map of themes. Needs the extra `plot`."""
        from tspmg_neo4j.report.picture import plot

        return plot(self, rows)

    def __repr__(self) -> str:
        return table.table(self, rows=20)

    def _repr_html_(self) -> str:
        from tspmg_neo4j.report.page import notebook_html

        return notebook_html(self)
