"""The answer to a question, with how it was reached."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

Pattern = tuple[tuple[str, ...], ...]
Row = dict[str, Any]

COLUMNS = ("rank", "pattern", "text", "support", "frequency", "low", "high", "lift")


def pattern_text(pattern: Pattern) -> str:
    """Write a pattern as `(a, b) → (c)`."""
    return " → ".join(f"({', '.join(itemset)})" for itemset in pattern)


@dataclass(frozen=True)
class ReadReport:
    """What was read, and what was set aside. `None` is a figure that sampling against the database does not learn."""

    vertices: int
    edges: int | None
    transactions: int | None
    items: int | None
    self_loops: int | None = 0
    repeated_edges: int | None = 0
    vertices_without_transactions: int | None = 0


@dataclass(frozen=True, repr=False)
class Result:
    """Ranked patterns. Unless `exact`, every figure is an estimate, and `low` and `high` bound the frequency at 95%.

    A row has `COLUMNS` and then those of its question, each a plain number, string, boolean or `None`:

    - ranked by leverage: `leverage`
    - sampled: `certain`, whether the row is surely in the true top k
    - `discover`: `reverse_frequency` and `reverse_lift` of the mirrored pattern, `paths`, `top_vertex`, `top_share`
    - `compare`: `before` (a frequency) and `difference`; the other columns describe the later graph
    """

    rows: tuple[Row, ...]
    length: int
    total: int | float
    method: str  # exact, sample or baseline
    exact: bool
    reason: str = ""  # why `auto` chose this method, or why there are no rows
    options: dict[str, Any] = field(default_factory=dict)  # as JSON values, in snake_case
    random_seed: int | None = None
    samples: int | None = None
    effective_samples: float | None = None
    read: ReadReport | None = None
    timings: dict[str, float] = field(default_factory=dict, compare=False)  # seconds by stage

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.rows[0]) if self.rows else COLUMNS

    def to_pandas(self) -> pd.DataFrame:
        """Return one row per pattern, best first."""
        import pandas as pd

        return pd.DataFrame(list(self.rows), columns=list(self.columns))

    def to_dict(self) -> dict[str, Any]:
        """Return everything as JSON values, with the rows under `patterns`."""
        about = {name: value for name, value in vars(self).items() if name != "rows"}
        return about | {"read": asdict(self.read) if self.read else None, "patterns": list(self.rows)}

    def to_csv(self) -> str:
        """Return the rows as CSV that is safe to open in a spreadsheet."""
        from tspmg_neo4j.report.export import to_csv

        return to_csv(self)

    def to_html(self) -> str:
        """Return one self-contained page: the picture, a sortable table, the options and what was read."""
        from tspmg_neo4j.report.page import page

        return page(self)

    def plot(self, rows: int = 20) -> Figure:
        """Draw the flow of itemsets from position to position. Needs the extra `plot`."""
        from tspmg_neo4j.report.picture import plot

        return plot(self, rows)

    def __repr__(self) -> str:
        from tspmg_neo4j.report.table import table

        return table(self, rows=20)

    def _repr_html_(self) -> str:
        from tspmg_neo4j.report.page import notebook_html

        return notebook_html(self)
