"""The options of `discover`."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from tspmg_neo4j import limits
from tspmg_neo4j.answers import QuestionName, Weighting
from tspmg_neo4j.errors import Option, TspmgError, either
from tspmg_neo4j.options.base import like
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
