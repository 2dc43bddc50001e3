"""The options of the questions about named patterns."""

from typing import ClassVar

from pydantic import Field

from tspmg_neo4j import limits
from tspmg_neo4j.answers import QuestionName
from tspmg_neo4j.options.base import like
from tspmg_neo4j.options.mining import MineOptions, SequenceOptions


class SupportOptions(SequenceOptions):
    """The options of `support`."""

    question: ClassVar[QuestionName] = "support"

    time_limit: float | None = Field(
        None, gt=0, description="Seconds for an estimate: 60. An exact count has no limit."
    )
    random_seed: int | None = like(MineOptions, "random_seed")
    concurrency: int | None = like(MineOptions, "concurrency")


class ExplainOptions(SupportOptions):
    """The options of `explain`."""

    rank: int = Field(1, ge=1, description="The row to take, if a result is given.")
    top: int = Field(10, ge=0, le=limits.MAX_ROWS, description="Vertices to list.")
    examples: int = Field(5, ge=0, le=limits.MAX_DISCOVERIES, description="Example paths to list.")


class MatchOptions(SequenceOptions):
    """The options of `matches`."""

    rank: int = like(ExplainOptions, "rank")
    limit: int | None = Field(
        None, ge=1, le=limits.MAX_MATCHES, description="Most paths, from the vertices that contribute most."
    )


class FeatureOptions(SequenceOptions):
    """The options of `features`."""

    at: str | int = Field(0, description="The position of the vertices: a name or an index.")
    concurrency: int | None = like(MineOptions, "concurrency")
