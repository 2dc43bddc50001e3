"""The options of `discover`."""

from typing import ClassVar

from pydantic import Field

from tspmg_neo4j import limits
from tspmg_neo4j.answers import QuestionName, Weighting
from tspmg_neo4j.options.base import like
from tspmg_neo4j.options.changes import CompareOptions
from tspmg_neo4j.options.mining import MineOptions, PatternOptions, RankBy, SequenceOptions


class DiscoverOptions(MineOptions):
    """The options of `discover`: those of `mine` with other defaults, and a few of its own."""

    question: ClassVar[QuestionName] = "discover"

    k: int | None = Field(20, ge=1, le=limits.MAX_DISCOVERIES, description="Most rows.")
    rank_by: RankBy = like(MineOptions, "rank_by", "leverage")
    weighting: Weighting = like(PatternOptions, "weighting", "paths")
    max_items: int | None = like(PatternOptions, "max_items", 1)
    distinct_items: bool = like(PatternOptions, "distinct_items", True)
    min_lift: float | None = like(MineOptions, "min_lift", 1.5)
    distinct_transactions: bool = like(SequenceOptions, "distinct_transactions", True)
    significance: float | None = like(CompareOptions, "significance", 0.05)
    fold_mirrors: bool = Field(True, description="Show a pattern and its reverse in one row.")
    skip_echoes: bool = Field(
        True, description="Skip rows whose items are one thing, as in (hole) → (holes) or (hong) → (kong)."
    )
    rows_per_item: int = Field(2, ge=1, description="Most rows in which one item appears.")
