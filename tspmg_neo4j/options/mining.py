"""The options of `mine`, on which those of the other questions build."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from tspmg_neo4j import limits
from tspmg_neo4j.answers import Answer, QuestionName, Rules, Weighting
from tspmg_neo4j.errors import Option, TspmgError, either
from tspmg_neo4j.options.base import Items, Options, like
from tspmg_neo4j.options.durations import as_duration, microseconds

DEFAULT_K = 100
DEFAULT_SAMPLES = 800_000
AUTO_TIME_LIMIT = 60.0
Guide = Literal["sequences", "paths", "distance"]
Method = Literal["auto", "exact", "sample", "baseline"]
RankBy = Literal["frequency", "leverage"]


class SequenceOptions(Options):
    """Which sequences count, and how much."""

    question: ClassVar[QuestionName] = "mine"

    weighting: Weighting = Field("sequences", description="Count every transaction sequence, or every path once.")
    distinct_transactions: bool = Field(False, description="A sequence counts only if no transaction is in it twice.")
    time_order: Literal["increasing", "decreasing"] | None = Field(
        None, description="A sequence counts only if its times strictly rise, or fall."
    )
    within: Annotated[str | None, BeforeValidator(as_duration)] = Field(
        None,
        description="The longest step of time, such as 30d. The units are s, min, h, d, w, mo and y.",
        json_schema_extra={"accepts": "str | timedelta"},
    )

    @model_validator(mode="after")
    def _has_an_order(self) -> Self:
        if self.within and not self.time_order:
            raise TspmgError(Option("within"), " needs ", Option("time_order"), ".")
        return self

    @classmethod
    def parse_after(cls, earlier: object, values: Mapping[str, Any]) -> Self:
        """Like `parse`, but if `earlier` is a result, its weighting and its rules are the defaults."""
        known = earlier.options if isinstance(earlier, Answer) else {}
        inherited = {name: known[name] for name in SequenceOptions.model_fields if name in known}
        return cls.parse(inherited | dict(values))

    @property
    def rules(self) -> Rules:
        direction = {None: 0, "increasing": 1, "decreasing": -1}[self.time_order]
        longest_step = microseconds(self.within) if self.within else None
        return Rules(self.distinct_transactions, direction, longest_step)


class PatternOptions(SequenceOptions):
    """Which patterns count: their length, the items that they may hold, and how paths are weighed."""

    length: int = Field(ge=0, le=limits.MAX_LENGTH, description="Hops in a path. A pattern has one itemset more.")
    include_items: Items = Field((), max_length=limits.MAX_INCLUDED_ITEMS, description="Each appears somewhere.")
    exclude_items: Items = Field((), description="None of these appears.")
    starts_with: Items = Field((), description="Items of the first itemset.")
    ends_with: Items = Field((), description="Items of the last itemset.")
    max_items: int | None = Field(None, ge=1, description="Most items at one position.")
    distinct_items: bool = Field(False, description="No item stands at two positions.")

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        both = set(self.required_items) & set(self.exclude_items)
        if both:
            raise TspmgError(f'The item "{min(both)}" is both required and excluded.')
        if self.max_items and max(len(self.starts_with), len(self.ends_with)) > self.max_items:
            raise TspmgError(
                *either("starts_with", "ends_with"), " names more items than ", Option("max_items"), " allows."
            )
        return self

    @property
    def required_items(self) -> list[str]:
        return [*self.include_items, *self.starts_with, *self.ends_with]

    @property
    def named_items(self) -> list[str]:
        return [*self.required_items, *self.exclude_items]


class MineOptions(PatternOptions):
    """The options of `mine`."""

    k: int | None = Field(
        None, ge=1, le=limits.MAX_ROWS, description="Most rows: 100, or all if only min_frequency is given."
    )
    min_frequency: float | None = Field(None, gt=0, le=1, description="Least frequency of a row, inclusive.")
    min_lift: float | None = Field(None, gt=0, description="Least lift of every hop, inclusive.")
    min_confidence: float | None = Field(None, gt=0, le=1, description="Least confidence of a row, inclusive.")
    closed: bool = Field(False, description="Keep a pattern only if no larger one has the same support.")
    maximal: bool = Field(False, description="Keep a pattern only if no larger one reaches min_frequency.")
    rank_by: RankBy = Field("frequency", description="The measure that orders the rows.")
    method: Method = Field("auto", description="auto is exact where that is feasible, and samples elsewhere.")
    time_limit: float | None = Field(
        None, gt=0, description="Seconds for the whole answer, reading aside: 60 under auto, else no limit."
    )
    samples: int | None = Field(None, ge=1, le=limits.MAX_SAMPLES, description="Walks to keep: 800,000.")
    epsilon: float | None = Field(None, gt=0, le=1, description="Sample until every frequency is within half of this.")
    sample_limit: int = Field(
        limits.MAX_SAMPLES, ge=1, le=limits.MAX_SAMPLES, description="Most walks that epsilon may ask for."
    )
    delta: float = Field(0.05, gt=0, lt=1, description="The chance that the epsilon guarantee fails.")
    guide: Guide | None = Field(None, description="The table that steers the sampler: by default, that of weighting.")
    reuse_degrees: bool = Field(False, description="Sample from the degree tables already in the database.")
    random_seed: int | None = Field(None, ge=0, lt=2**63, description="Drawn and recorded if omitted.")
    concurrency: int | None = Field(None, ge=1, le=limits.MAX_CONCURRENCY, description="Threads: the cores at hand.")

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.samples is not None and self.epsilon is not None:
            raise TspmgError("Give ", *either("samples", "epsilon"), ", not both.")
        if self.maximal and self.min_frequency is None:
            raise TspmgError(Option("maximal"), " needs ", Option("min_frequency"), ".")
        if self.length == 0 and (self.rank_by == "leverage" or self.min_lift is not None):
            raise TspmgError(
                "Leverage and ", Option("min_lift"), " compare positions, so they need a length of at least 1."
            )
        return self

    @property
    def row_limit(self) -> int | None:
        """The k in force, or `None` for every pattern that reaches `min_frequency`."""
        if self.k is None and self.min_frequency is None:
            return DEFAULT_K
        return self.k

    def timed_positions(self) -> list[int | str]:
        """Return the positions at which a transaction needs a time."""
        return list(range(self.length + 1)) if self.time_order else []

    @property
    def deadline(self) -> float | None:
        """The time limit in force."""
        if self.time_limit is None and self.method == "auto":
            return AUTO_TIME_LIMIT
        return self.time_limit

    @property
    def scored(self) -> bool:
        """Whether anything but support decides the rows."""
        return self.rank_by == "leverage" or bool(self.min_lift or self.min_confidence)

    @property
    def sampling_guide(self) -> Guide:
        """The guide in force. The default gives every sampled sequence the same weight."""
        return self.guide or self.weighting


class CountOptions(PatternOptions):
    """The options of `count_patterns`."""

    above: float = Field(ge=0, le=1, description="Count the patterns whose frequency exceeds this.")
    time_limit: float | None = Field(None, gt=0, description="Seconds for the search.")
    concurrency: int | None = like(MineOptions, "concurrency")
