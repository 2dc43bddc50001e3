"""The options of `discover` and `themes`."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from tspmg_neo4j import limits
from tspmg_neo4j.answers import QuestionName, Weighting
from tspmg_neo4j.errors import Option, TspmgError, either
from tspmg_neo4j.options.base import Items, like
from tspmg_neo4j.options.mining import MineOptions, PatternOptions, SequenceOptions


class DiscoverOptions(MineOptions):
    """The options of `discover`: those of `mine` with other defaults, and a few of its own."""

    question: ClassVar[QuestionName] = "discover"

    k: int | None = Field(20, ge=1, le=limits.MAX_DISCOVERIES, description="Most rows.")
    rank_by: Literal["frequency", "leverage", "asymmetry"] = Field(  # type: ignore[assignment]
        "leverage", description="The measure that orders the rows. asymmetry puts the most one-sided ties first."
    )
    weighting: Weighting = like(PatternOptions, "weighting", "paths")
    max_items: int | None = like(PatternOptions, "max_items", 1)
    distinct_items: bool = like(PatternOptions, "distinct_items", True)
    min_lift: float | None = like(MineOptions, "min_lift", 1.5)
    distinct_transactions: bool = like(SequenceOptions, "distinct_transactions", True)
    significance: float | None = Field(
        0.05, gt=0, lt=1, description="The false discovery rate of the test of chance. None lifts the test."
    )
    fold_mirrors: bool = Field(True, description="Show a pattern and its reverse in one row.")
    skip_echoes: bool = Field(
        True, description="Skip rows whose items are one thing, as in (hole) → (holes) or (hong) → (kong)."
    )
    rows_per_item: int = Field(2, ge=1, description="Most rows in which one item appears.")

    @model_validator(mode="after")
    def _can_be_ranked(self) -> Self:
        if self.rank_by == "asymmetry" and (self.length != 1 or not self.significance or self.closed or self.maximal):
            raise TspmgError(
                Option("rank_by", "asymmetry"),
                " orders the pairs that beat chance. So it needs a length of 1 and a ",
                Option("significance"),
                ", and takes neither ",
                *either("closed", "maximal", joint=" nor "),
                ".",
            )
        return self

    @property
    def scored(self) -> bool:
        return super().scored or self.rank_by == "asymmetry"


class ThemeOptions(SequenceOptions):
    """The options of `themes`."""

    question: ClassVar[QuestionName] = "themes"

    length: int = Field(1, ge=1, le=limits.MAX_LENGTH, description="Hops in a path.")
    k: int | None = Field(None, ge=1, le=limits.MAX_ROWS, description="Most themes: all.")
    hop: int = Field(0, ge=0, description="The hop whose ties are grouped, counted from 0.")
    exclude_items: Items = like(PatternOptions, "exclude_items")
    min_lift: float | None = Field(1.5, gt=0, description="Least lift of a tie, inclusive.")
    significance: float = Field(0.05, gt=0, lt=1, description="The false discovery rate of the ties.")
    weighting: Weighting = like(DiscoverOptions, "weighting")
    distinct_transactions: bool = like(DiscoverOptions, "distinct_transactions")
    time_limit: float | None = Field(None, gt=0, description="Seconds for the whole answer, reading aside: 60.")
    samples: int | None = like(MineOptions, "samples")
    random_seed: int | None = Field(None, ge=0, lt=2**63, description="Of the sample, if the paths cannot be counted.")
    concurrency: int | None = like(MineOptions, "concurrency")

    @model_validator(mode="after")
    def _has_the_hop(self) -> Self:
        if self.hop >= self.length:
            hops = f" is not allowed: hops are counted from 0, and the path has {self.length}."
            raise TspmgError(Option("hop", self.hop), hops)
        return self
