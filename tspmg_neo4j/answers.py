"""What an answer is made of, as plain data. `Result` adds the ways to show it."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, Required

from typing_extensions import TypedDict  # pydantic takes no TypedDict of Python 3.11

Pattern = tuple[tuple[str, ...], ...]
Record = dict[str, Any]
Weighting = Literal["sequences", "paths"]
QuestionName = Literal["mine", "discover", "compare", "trend", "support", "themes", "complete"]


class Row(TypedDict, total=False):
    """One pattern with its figures. The reference says which question gives which column, and what each means."""

    rank: Required[int]
    pattern: Required[Pattern]
    text: Required[str]
    support: Required[int | float]
    frequency: Required[float]
    low: Required[float]
    high: Required[float]
    lift: Required[float | None]
    confidence: Required[float | None]
    leverage: float
    z: float | None
    within_chance: bool | None
    hop_lifts: tuple[float, ...]
    hop_lifts_low: tuple[float, ...]
    hop_lifts_high: tuple[float, ...]
    slope: float
    slope_low: float
    slope_high: float
    series: tuple[float, ...]
    series_low: tuple[float, ...]
    series_high: tuple[float, ...]
    series_lift: tuple[float | None, ...]
    hits: int
    certain: bool
    before: float
    before_lift: float | None
    difference: float
    difference_low: float
    difference_high: float
    reverse_frequency: float | None
    reverse_lift: float | None
    asymmetry: float
    paths: int | None
    top_vertex: str | None
    top_position: int | None
    top_share: float | None
    items: tuple[str, ...]


COLUMNS = tuple(name for name in Row.__annotations__ if name in Row.__required_keys__)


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
    transactions_without_time: int = 0  # where the question needed one
    repeated_records: int = 0  # that equal one in another file of the same table
    unnamed_records: int = 0


@dataclass(frozen=True)
class Origin:
    """Where a graph came from, in words for the reader of a report, and when it was read, in ISO 8601 and UTC."""

    description: str = ""
    read_at: str = ""
    labels: tuple[str, ...] = ()  # of a view: one for each position, or one for all
    relationships: tuple[str, ...] = ()  # each hop as its types and directions alone, such as -[:CITES]->
    spans: tuple[str, ...] = ()  # of time, in words, for each call of `between`
    weighted: bool = False  # whether edges weigh more or less than 1

    @classmethod
    def now(cls, description: str) -> "Origin":
        return cls(description, datetime.now(UTC).isoformat(timespec="seconds"))


class Tie(NamedTuple):
    """Two items that go together along edges, on the map of themes."""

    first: str
    second: str
    weight: float


@dataclass(frozen=True, repr=False)
class Answer:
    rows: tuple[Row, ...]
    length: int
    total: int | float
    method: str  # exact, sample or baseline
    exact: bool
    reason: str = ""  # why the result is an estimate, or has fewer rows than were asked for
    options: Record = field(default_factory=dict)  # as JSON values, in snake_case
    random_seed: int | None = None
    samples: int | None = None
    effective_samples: float | None = None
    read: ReadReport | None = None
    timings: dict[str, float] = field(default_factory=dict, compare=False)  # seconds by stage
    columns: tuple[str, ...] = ()  # the keys of each row, which an empty result has too
    positions: tuple[str, ...] = ()  # their names, if the graph gave them any
    origins: tuple[Origin, ...] = field(default=(), compare=False)  # one for each graph that was asked
    idle_options: tuple[str, ...] = ()  # those that are set, but have nothing to act on in this graph
    like_with_like: tuple[Row, ...] = ()  # the best that `discover` left out for having one item throughout
    periods: tuple[str, ...] = ()  # of a trend, those that have any sequence
    period_numbers: tuple[int, ...] = ()  # their places in the calendar, where neighbours differ by 1
    period_sequences: tuple[float, ...] = ()  # how many sequences each has
    question: QuestionName = "mine"  # the function that made it
    chance: Literal["peers", "any vertices"] = "peers"  # among which items were dealt. Runs before format 3 took any
    ties: tuple[Tie, ...] = ()  # the strongest between the items of themes

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", tuple(self.rows[0] if self.rows else self.columns or COLUMNS))

    def __len__(self) -> int:
        return len(self.rows)


class Rules(NamedTuple):
    """Which sequences count: none with a transaction twice, or only those in order of time."""

    distinct: bool = False
    direction: int = 0  # times rise along a sequence if this is 1, and fall if it is -1
    within: int | None = None  # the longest step, in microseconds
