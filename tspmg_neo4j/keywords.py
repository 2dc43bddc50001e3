"""The options behind each `**options`, for editors and mypy. docs/generate.py writes this from their models."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal, Required, TypedDict


class SequenceKeywords(TypedDict, total=False):
    weighting: Literal["sequences", "paths"] | None
    distinct_transactions: bool | None
    time_order: Literal["increasing", "decreasing"] | None
    within: str | timedelta | None


class PatternKeywords(SequenceKeywords, total=False):
    include_items: str | Iterable[str] | None
    exclude_items: str | Iterable[str] | None
    starts_with: str | Iterable[str] | None
    ends_with: str | Iterable[str] | None
    max_items: int | None
    distinct_items: bool | None


class MineKeywords(PatternKeywords, total=False):
    min_frequency: float | None
    min_lift: float | None
    min_confidence: float | None
    closed: bool | None
    maximal: bool | None
    rank_by: Literal["frequency", "leverage"] | None
    method: Literal["auto", "exact", "sample", "baseline"] | None
    time_limit: float | None
    samples: int | None
    epsilon: float | None
    sample_limit: int | None
    delta: float | None
    guide: Literal["sequences", "paths", "distance"] | None
    reuse_degrees: bool | None
    random_seed: int | None
    concurrency: int | None


class CountKeywords(PatternKeywords, total=False):
    time_limit: float | None
    concurrency: int | None


class CompareKeywords(MineKeywords, total=False):
    direction: Literal["both", "rising", "falling"] | None
    significance: float | None
    fold_mirrors: bool | None
    varied: bool | None


class TrendKeywords(CompareKeywords, total=False):
    by: Literal["year", "quarter", "month", "week", "day"] | None
    at: str | int | None


class CompleteKeywords(SequenceKeywords, total=False):
    exclude_items: str | Iterable[str] | None
    distinct_items: bool | None
    min_frequency: float | None
    min_lift: float | None
    min_confidence: float | None
    rank_by: Literal["frequency", "leverage"] | None
    method: Literal["auto", "exact", "sample", "baseline"] | None
    time_limit: float | None
    samples: int | None
    epsilon: float | None
    sample_limit: int | None
    delta: float | None
    guide: Literal["sequences", "paths", "distance"] | None
    reuse_degrees: bool | None
    random_seed: int | None
    concurrency: int | None


class SupportKeywords(SequenceKeywords, total=False):
    time_limit: float | None
    random_seed: int | None
    concurrency: int | None


class ExplainKeywords(SupportKeywords, total=False):
    rank: int | None
    top: int | None
    examples: int | None


class MatchKeywords(SequenceKeywords, total=False):
    rank: int | None


class FeatureKeywords(SequenceKeywords, total=False):
    concurrency: int | None


class DiscoverKeywords(CountKeywords, total=False):
    min_frequency: float | None
    min_lift: float | None
    min_confidence: float | None
    closed: bool | None
    maximal: bool | None
    rank_by: Literal["frequency", "leverage", "asymmetry"] | None
    method: Literal["auto", "exact", "sample", "baseline"] | None
    samples: int | None
    epsilon: float | None
    sample_limit: int | None
    delta: float | None
    guide: Literal["sequences", "paths", "distance"] | None
    reuse_degrees: bool | None
    random_seed: int | None
    significance: float | None
    fold_mirrors: bool | None
    skip_echoes: bool | None
    rows_per_item: int | None


class ThemeKeywords(SupportKeywords, total=False):
    hop: int | None
    exclude_items: str | Iterable[str] | None
    min_lift: float | None
    significance: float | None
    samples: int | None


class FrameKeywords(TypedDict, total=False):
    separator: str | None
    fold_case: bool | None
    synonyms: str | Path | Mapping[str, str] | None
    broader: str | Path | Mapping[str, str | Iterable[str]] | None
    weight_column: str | None
    count_edges: bool | None
    orientation: Literal["NATURAL", "REVERSE", "UNDIRECTED"] | None
    check_input: bool | None
    source_column: str | None
    target_column: str | None
    target_separator: str | None
    target_pattern: str | None
    vertex_column: str | None
    items_column: str | None
    transaction_column: str | None
    transaction_key_column: str | None
    time_column: str | None
    time_format: str | None
    text_column: str | None
    text_items: Literal["terms", "phrases", "words"] | None
    min_count: int | None
    vocabulary: str | Iterable[str] | None
    language: str | None
    stop_words: str | Iterable[str] | None


class TextKeywords(TypedDict, total=False):
    vertex_column: str | None
    text_column: str | None
    items: Literal["terms", "phrases", "words"] | None
    min_count: int | None
    vocabulary: str | Iterable[str] | None
    min_npmi: float | None
    language: str | None
    stop_words: str | Iterable[str] | None


class PositionKeywords(TypedDict, total=False):
    key_property: str | None
    transactions_property: str | None
    items_property: str | Sequence[str] | None
    bands: Mapping[str, Sequence[float]] | None
    transactions_via: str | None
    items_via: str | None
    broader_via: str | None
    transactions_on: str | None
    text_property: str | None
    text_items: Literal["terms", "phrases", "words"] | None
    min_count: int | None
    vocabulary: str | Iterable[str] | None
    language: str | None
    stop_words: str | Iterable[str] | None
    time_property: str | None
    separator: str | None
    fold_case: bool | None
    synonyms: str | Path | Mapping[str, str] | None
    time_format: str | None
    check_input: bool | None
    broader: str | Path | Mapping[str, str | Iterable[str]] | None


class ViewKeywords(PositionKeywords, total=False):
    node_labels: Required[str | Iterable[str]]
    relationship_types: str | Iterable[str] | None
    edge_pattern: str | None
    orientation: Literal["NATURAL", "REVERSE", "UNDIRECTED"] | None
    weight_property: str | Iterable[str] | None
    count_edges: bool | None
    parameters: Mapping[str, Any] | None


class CypherKeywords(TypedDict, total=False):
    separator: str | None
    fold_case: bool | None
    synonyms: str | Path | Mapping[str, str] | None
    time_format: str | None
    check_input: bool | None
    broader: str | Path | Mapping[str, str | Iterable[str]] | None
    weight_column: str | None
    count_edges: bool | None


class ReadKeywords(TypedDict, total=False):
    separator: str | None
    fold_case: bool | None
    synonyms: str | Path | Mapping[str, str] | None
    broader: str | Path | Mapping[str, str | Iterable[str]] | None
    weight_column: str | None
    count_edges: bool | None
    orientation: Literal["NATURAL", "REVERSE", "UNDIRECTED"] | None
    check_input: bool | None


class FileKeywords(FrameKeywords, total=False):
    edges_header: str | Iterable[str] | None
    transactions_header: str | Iterable[str] | None
    encoding: str | None
    quotes: bool | None


class LoadKeywords(TypedDict, total=False):
    label: Required[str]
    relationship_type: Required[str]
    key_property: str | None
    integer_keys: bool | None
    replace: bool | None


class ExploreKeywords(TypedDict, total=False):
    title: str | None
    noun: str | Iterable[str] | None
    verb: str | Iterable[str] | None
    preposition: str | Iterable[str] | None
    vertex_property: str | None
    show_keys: bool | None
    link: str | None
    exclude_items: str | Iterable[str] | None
    at: str | int | None
    port: int | None
    browser: bool | None
