"""The answer to a question, with how it was reached."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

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


@dataclass(frozen=True)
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
    reason: str = ""  # why this method, or why there are no rows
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
