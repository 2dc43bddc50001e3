"""The options for reading a graph from frames and files."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from tspmg_neo4j.errors import Option, TspmgError, either
from tspmg_neo4j.options.base import Names, Options, like


def _split_at_commas(names: Any) -> Any:
    if not names:
        return ()
    several = names if isinstance(names, list | tuple) else [names]
    return [name for each in several for name in str(each).split(",")]


def _item_names(parents: Any) -> Any:
    """Items may be numbers, an item may have one parent or several, and a root may have none."""
    if not hasattr(parents, "items"):  # a mapping, or a pandas series
        return parents
    named: dict[str, tuple[str, ...]] = {}
    for item, own in parents.items():
        several = own if isinstance(own, Iterable) and not isinstance(own, str) else [own]
        named[_name(item)] = (*named.get(_name(item), ()), *filter(None, map(_name, several)))
    return named


def _name(item: Any) -> str:
    """pandas has NaN or NA for a gap, and makes floats of the integers beside it."""
    if isinstance(item, str):
        return item
    return "" if str(item) in ("None", "nan", "<NA>") else str(item).removesuffix(".0")


def _time_format(form: str) -> str:
    if "%" not in form and form not in _TIME_FORMATS:
        raise ValueError(f"It must be {', '.join(_TIME_FORMATS)} or a pattern such as %d.%m.%Y")
    return form


_TIME_FORMATS = ("day_first", "month_first", "unix_seconds", "unix_milliseconds")
TimeFormat = Annotated[str, AfterValidator(_time_format)]
Header = Annotated[tuple[str, ...], BeforeValidator(_split_at_commas)]
Broader = Annotated[dict[str, tuple[str, ...]] | Path | None, BeforeValidator(_item_names)]
TextItems = Literal["terms", "phrases", "words"]


class TextOptions(Options):
    """The options of `text_transactions`."""

    vertex_column: str = Field("vertex", description="The column that names the vertex of each text.")
    text_column: str = Field("text", description="The column that holds the texts.")
    items: TextItems = Field(
        "terms", description="The items of a sentence. Terms are phrases, and the single words that name a topic."
    )
    min_count: int | None = Field(
        None,
        ge=1,
        description="The fewest occurrences of an item from text: 4 to 25 for terms, by the number of sentences, "
        "25 for phrases, and otherwise 1.",
    )
    vocabulary: Names = Field((), description="Your own terms. They are then the only items of a sentence.")
    min_npmi: float = Field(0.3, ge=-1, le=1, description="The normalised mutual information that a phrase exceeds.")
    language: str = Field("en", description="The language of the texts, by its two letters in ISO 639-1.")
    stop_words: Names = Field((), description="Words and phrases to drop from texts, beside those of the language.")


class ReadOptions(Options):
    """The options of `Graph.from_networkx`, which frames and files have too."""

    separator: str = Field("|", min_length=1, description="Stands between the items in a string.")
    fold_case: bool | None = Field(
        None, description="Make items and vertex names lower-case. Unset, spellings that differ in case may be refused."
    )
    synonyms: dict[str, str] | Path | None = Field(
        None,
        description="Renames items: a mapping, or a file with each old name beside the new one.",
        json_schema_extra={"accepts": "str | Path | Mapping[str, str]"},
    )
    broader: Broader = Field(
        None,
        description="The parent or parents of items: a mapping, or a file with each item beside its parent.",
        json_schema_extra={"accepts": "str | Path | Mapping[str, str | Iterable[str]]"},
    )
    weight_column: str | None = Field(
        None, min_length=1, description="The column or attribute that weighs each edge. Repeated edges add up."
    )
    count_edges: bool = Field(False, description="Weigh each edge by the number of its repeats.")
    orientation: Literal["NATURAL", "REVERSE", "UNDIRECTED"] = Field("NATURAL", description="The way edges point.")
    check_input: bool = Field(True, description="Refuse tables whose names barely meet, or whose items never recur.")

    @model_validator(mode="after")
    def _one_weight(self) -> Self:
        if self.weight_column and self.count_edges:
            raise TspmgError("An edge has one weight. Give ", *either("weight_column", "count_edges"), ", not both.")
        return self


class FrameOptions(ReadOptions):
    """The options of `Graph.from_frames`."""

    source_column: str = Field("source", description="The column of the edges that names where each starts.")
    target_column: str = Field("target", description="The column of the edges that names where each ends.")
    target_separator: str | None = Field(
        None, min_length=1, description="Stands between the targets in one cell, if that is not |."
    )
    target_pattern: str | None = Field(
        None, min_length=1, description="A regular expression whose matches in a cell are the targets."
    )
    vertex_column: str = Field("vertex", description="The column of the transactions that names their vertex.")
    items_column: str | None = Field(None, description="The column that holds the items: items, or item.")
    transaction_column: str | None = Field(
        None, description="Rows of a vertex that agree in this column are one transaction: transaction, beside item."
    )
    transaction_key_column: str | None = Field(
        None, description="Rows that agree in this column, in any table, are copies of a transaction: transaction_key."
    )
    time_column: str | None = Field(None, description="The column that holds the date, date-time or year of each row.")
    time_format: TimeFormat | None = Field(
        None,
        description=f"How times are written, where that is not plain: {', '.join(_TIME_FORMATS)} or as for strptime.",
        json_schema_extra={"accepts": "str"},
    )
    text_column: str | None = Field(
        None, description="In place of items: text, of which each sentence is a transaction."
    )
    text_items: TextItems = like(TextOptions, "items")
    min_count: int | None = like(TextOptions, "min_count")
    vocabulary: Names = like(TextOptions, "vocabulary")
    language: str = like(TextOptions, "language")
    stop_words: Names = like(TextOptions, "stop_words")

    @property
    def text_options(self) -> TextOptions:
        shared = self.model_dump(include={"min_count", "vocabulary", "language", "stop_words"})
        return TextOptions.parse({"items": self.text_items, **shared})

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.text_column and (self.items_column or self.transaction_column):
            raise TspmgError(
                Option("text_column"),
                " takes the place of ",
                *either("items_column", "transaction_column", joint=" and "),
                ". Give only one kind.",
            )
        for option in ("min_count", "vocabulary"):
            if getattr(self, option) and not self.text_column:
                raise TspmgError(
                    Option(option), " is for items from text. Name the text with ", Option("text_column"), "."
                )
        if self.target_separator and self.target_pattern:
            raise TspmgError("Give ", *either("target_separator", "target_pattern"), ", not both.")
        if self.source_column == self.target_column:
            raise TspmgError(*either("source_column", "target_column", joint=" and "), " must differ.")
        return self


class FileOptions(FrameOptions):
    """The options of `Graph.from_files`."""

    edges_header: Header = Field((), description="Names for the columns of an edges file that has no header.")
    transactions_header: Header = Field((), description="Names for the columns of a transactions file with no header.")
    encoding: str | None = Field(None, description="The encoding of text files that are not Unicode, such as cp1252.")
    quotes: bool | None = Field(None, description="Whether quotes enclose values in delimited text, or are plain text.")
