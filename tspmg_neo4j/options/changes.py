"""The options of `compare` and `trend`."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from tspmg_neo4j.answers import QuestionName
from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.options.mining import MineOptions

_SEARCH_OPTIONS = (
    *("include_items", "exclude_items", "starts_with", "ends_with", "max_items", "distinct_items"),
    *("min_frequency", "min_lift", "min_confidence", "closed", "maximal"),
)


class CompareOptions(MineOptions):
    """The options of `compare`."""

    question: ClassVar[QuestionName] = "compare"

    direction: Literal["both", "rising", "falling"] = Field("both", description="The changes to look for.")
    significance: float | None = Field(
        None, gt=0, lt=1, description="Return only rows that beat chance at this false discovery rate."
    )
    fold_mirrors: bool = Field(False, description="Skip the mirror image of a better row, if it moves the same way.")
    varied: bool = Field(
        False, description="Skip a row that contains a better one or is part of it, or has an item that two have."
    )

    @model_validator(mode="after")
    def _has_one_order(self) -> Self:
        if self.rank_by != "frequency":
            raise TspmgError("Changes are ranked by their size, so they take no ", Option("rank_by"), ".")
        return self

    @property
    def search_options(self) -> list[str]:
        """The names of the options in force that say which patterns to search."""
        return [name for name in _SEARCH_OPTIONS if getattr(self, name)]

    def takes(self, change: float) -> bool:
        """Tell whether a change has the direction that was asked for."""
        return {"both": True, "rising": change > 0, "falling": change < 0}[self.direction]

    @property
    def scored(self) -> bool:
        return True


class TrendOptions(CompareOptions):
    """The options of `trend`."""

    question: ClassVar[QuestionName] = "trend"

    by: Literal["year", "quarter", "month", "week", "day"] = Field(
        "year", description="The period, by the calendar in UTC."
    )
    at: str | int = Field(
        0, description="The position whose transaction gives a sequence its period: a name or an index."
    )

    def timed_positions(self) -> list[int | str]:
        return [self.at, *super().timed_positions()]
