"""The answer to a question, with how it was reached."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from tspmg_neo4j.answers import Answer, Record
from tspmg_neo4j.errors import Option, TspmgError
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

        if "series" not in self.columns:
            raise TspmgError("Only a result of trend has series.")
        periods = pd.Index(self.periods, name=self.options.get("by"))
        return pd.DataFrame([row["series"] for row in self.rows], [row["text"] for row in self.rows], periods).T

    def to_dict(self) -> Record:
        """Return everything as JSON values, with the rows under `patterns`."""
        about = asdict(replace(self, rows=()))
        return {name: value for name, value in about.items() if name != "rows"} | {"patterns": list(self.rows)}

    def to_csv(self) -> str:
        """Return the rows as CSV that is safe to open in a spreadsheet."""
        return export.to_csv(self)

    def to_html(self, title: str | None = None, *, view: Any = None, vertex_property: str | None = None) -> str:
        """Return one self-contained page, which a colleague can understand alone.

        Args:
            title: Its heading.
            view, vertex_property: Show each vertex by this property of its node in the view, in place of its key.
        """
        from tspmg_neo4j.report.page import page  # Jinja takes a while to import

        return page(self if vertex_property is None else self._named(view, vertex_property), title)

    def _named(self, view: Any, vertex_property: str) -> Result:
        if not hasattr(view, "property_of"):
            raise TspmgError(Option("vertex_property"), " is read from the database, so it needs a view.")
        rows = [row.copy() for row in (*self.rows, *self.like_with_like)]
        for position in {row.get("top_position") or 0 for row in rows if row.get("top_vertex")}:
            here = [row for row in rows if row.get("top_vertex") and (row.get("top_position") or 0) == position]
            shown = view.property_of(position, [row["top_vertex"] for row in here], vertex_property)
            for row in here:
                row["top_vertex"] = shown.get(row["top_vertex"], row["top_vertex"])
        return replace(self, rows=tuple(rows[: len(self)]), like_with_like=tuple(rows[len(self) :]))

    def plot(self, rows: int = 20) -> Figure:
        """Draw the flow of itemsets from position to position, or a trend's series as lines. Needs the extra `plot`."""
        from tspmg_neo4j.report.picture import plot

        return plot(self, rows)

    def __repr__(self) -> str:
        return table.table(self, rows=20)

    def _repr_html_(self) -> str:
        from tspmg_neo4j.report.page import notebook_html

        return notebook_html(self)
