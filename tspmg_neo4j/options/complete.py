"""The options of `complete`."""

from typing import ClassVar

from pydantic import Field

from tspmg_neo4j import limits
from tspmg_neo4j.answers import QuestionName, Weighting
from tspmg_neo4j.options.base import Items, like
from tspmg_neo4j.options.mining import Guide, Method, MineOptions, RankBy, SequenceOptions


class CompleteOptions(SequenceOptions):
    """The options of `complete`."""

    question: ClassVar[QuestionName] = "complete"

    k: int = Field(20, ge=1, le=limits.MAX_DISCOVERIES, description="Most rows.")
    weighting: Weighting = like(SequenceOptions, "weighting", "paths")
    distinct_transactions: bool = like(SequenceOptions, "distinct_transactions", True)
    exclude_items: Items = Field((), description="None of these fills the blank.")
    distinct_items: bool = Field(False, description="No item of the pattern fills the blank.")
    min_frequency: float | None = like(MineOptions, "min_frequency")
    min_lift: float | None = Field(
        None, gt=0, description="Least lift of each hop between the blank and a named itemset, inclusive."
    )
    min_confidence: float | None = like(MineOptions, "min_confidence")
    rank_by: RankBy = like(MineOptions, "rank_by")
    method: Method = like(MineOptions, "method")
    time_limit: float | None = like(MineOptions, "time_limit")
    samples: int | None = like(MineOptions, "samples")
    epsilon: float | None = like(MineOptions, "epsilon")
    sample_limit: int = like(MineOptions, "sample_limit")
    delta: float = like(MineOptions, "delta")
    guide: Guide | None = like(MineOptions, "guide")
    reuse_degrees: bool = like(MineOptions, "reuse_degrees")
    random_seed: int | None = like(MineOptions, "random_seed")
    concurrency: int | None = like(MineOptions, "concurrency")
