"""The options of views."""

from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from tspmg_neo4j import limits
from tspmg_neo4j.errors import Option, TspmgError, either
from tspmg_neo4j.options.base import Names, Options, like
from tspmg_neo4j.options.mining import Guide, PatternOptions
from tspmg_neo4j.reading.options import Broader, FrameOptions, TextItems, TextOptions, TimeFormat

_EXCLUSIVE = (
    ("transactions_property", "items_property"),
    ("transactions_property", "text_property"),
    ("items_property", "text_property"),
    ("transactions_via", "transactions_on"),
    ("items_via", "transactions_on"),
    ("items_via", "text_property"),
    ("relationship_types", "edge_pattern"),
)
_ANY_TRANSACTIONS = ("items_property", "text_property", "transactions_property")
_NEEDS = {  # an option → those of which it needs one
    "bands": ("items_property",),
    "items_via": ("items_property",),
    "broader_via": ("items_via",),
    "transactions_on": _ANY_TRANSACTIONS,
    "transactions_via": _ANY_TRANSACTIONS,
    "min_count": ("text_property",),
    "vocabulary": ("text_property",),
}
_MEANINGS = {
    "items_property": "the property of the items",
    "items_via": "the way to the item nodes",
    "text_property": "the property of the text",
}


def _two_weights(option: str) -> TspmgError:
    return TspmgError("An edge has one weight. Give ", *either(option, "count_edges"), ", not both.")


def _ascending(bounds: tuple[int | float, ...]) -> tuple[int | float, ...]:
    if not 0 < len(bounds) <= limits.MAX_VIEW_NAMES or any(low >= high for low, high in pairwise(bounds)):
        raise ValueError(f"A property needs 1 to {limits.MAX_VIEW_NAMES} bounds, in ascending order")
    return bounds


Bounds = Annotated[tuple[Annotated[int, Field(gt=-(2**63), lt=2**63)] | float, ...], AfterValidator(_ascending)]


class TableOptions(Options):
    """The options of `View.degrees`."""

    length: int = like(PatternOptions, "length")
    guide: Guide = Field("sequences", description="The table that steers the sampler.")


class _ReadingOptions(Options):
    separator: str = like(FrameOptions, "separator")
    fold_case: bool | None = Field(
        None, description="Make items lower-case. Unset, spellings that differ in case may be refused."
    )
    synonyms: dict[str, str] | Path | None = FrameOptions.model_fields["synonyms"]  # type: ignore[assignment]
    time_format: TimeFormat | None = FrameOptions.model_fields["time_format"]  # type: ignore[assignment]
    check_input: bool = like(FrameOptions, "check_input")
    broader: Broader = FrameOptions.model_fields["broader"]  # type: ignore[assignment]


class _HoldingOptions(Options):
    key_property: str | None = Field(None, description="Names a vertex: a unique property, else the element id.")
    transactions_property: str | None = Field(None, description="Holds one string per transaction: transactions.")
    items_property: tuple[str, ...] | str | None = Field(
        None,
        description="A flat list, or one string, that is a single transaction. Several give items such as plan=pro.",
        json_schema_extra={"accepts": "str | Sequence[str]"},
    )
    bands: dict[str, Bounds] | None = Field(
        None,
        description="For a property of items, the bounds that turn its numbers into items such as age<18.",
        json_schema_extra={"accepts": "Mapping[str, Sequence[float]]"},
    )
    transactions_via: str | None = Field(None, description="Type or fragment. Each node it reaches is a transaction.")
    items_via: str | None = Field(None, description="Type or fragment to item nodes, named by items_property.")
    broader_via: str | None = Field(None, description="Type or fragment from an item node to its parents.")
    transactions_on: str | None = Field(None, description="Relationship type of which each is one transaction.")
    text_property: str | None = Field(None, description="Holds text, of which each sentence is a transaction.")
    text_items: TextItems = like(TextOptions, "items")
    min_count: int | None = like(TextOptions, "min_count")
    vocabulary: Names = like(TextOptions, "vocabulary")
    language: str = like(FrameOptions, "language")
    stop_words: Names = like(FrameOptions, "stop_words")
    time_property: str | None = Field(None, description="Holds a transaction's date, date-time or year.")


class PositionOptions(_ReadingOptions, _HoldingOptions):
    """Where the keys and transactions of a view's vertices are. Each position of a path view has its own."""

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        given = {name for name, value in self if value not in (None, ())}
        for pair in _EXCLUSIVE:
            if {*pair} <= given:
                raise TspmgError("Give ", *either(*pair), ", not both.")
        for name, needed in _NEEDS.items():
            if name in given and given.isdisjoint(needed):
                raise TspmgError(Option(name), " needs ", Option(needed[0]), f", {_MEANINGS[needed[0]]}.")
        strangers = sorted(set(self.bands or ()) - set(self.item_properties))
        if strangers:
            raise TspmgError(
                Option("bands"), f' names "{strangers[0]}", which is not in ', Option("items_property"), "."
            )
        if self.broader_via and (self.bands or not isinstance(self.items_property, str)):
            raise TspmgError(
                Option("broader_via"),
                " needs item nodes with one name each. Give a single ",
                Option("items_property"),
                ", not a list, and no ",
                Option("bands"),
                ".",
            )
        if len(self.item_properties) > limits.MAX_VIEW_NAMES:
            raise TspmgError(Option("items_property"), f" may name at most {limits.MAX_VIEW_NAMES} properties.")
        return self

    @property
    def text_options(self) -> TextOptions:
        shared = self.model_dump(include={"min_count", "vocabulary", "language", "stop_words"})
        return TextOptions.parse({"items": self.text_items, **shared})

    @property
    def item_properties(self) -> tuple[str, ...]:
        given = self.items_property
        return (given,) if isinstance(given, str) else tuple(dict.fromkeys(given or ()))


class WeightOptions(Options):
    """What the edges of a view or a path view weigh."""

    weight_property: Names = Field(
        (), description="The relationship property that an edge weighs, summed over its matches: count, or r.count."
    )
    count_edges: bool = Field(False, description="Weigh each edge by the number of its matches.")

    @model_validator(mode="after")
    def _one_weight(self) -> Self:
        if self.weight_property and self.count_edges:
            raise _two_weights("weight_property")
        return self


class _EdgeOptions(Options):
    node_labels: Names = Field(min_length=1, description="A node with any of these labels is a vertex.")
    relationship_types: Names = Field((), description="A relationship of any of these types is an edge.")
    edge_pattern: str | None = Field(None, description="In place of those, a fragment such as -[:A]->()<-[:B]-.")
    orientation: Literal["NATURAL", "REVERSE", "UNDIRECTED"] = Field("NATURAL", description="The way edges point.")


class ViewOptions(PositionOptions, WeightOptions, _EdgeOptions):
    """The options of `Database.view`."""

    parameters: dict[str, Any] | None = Field(
        None, description="The value of each $name in a WHERE.", json_schema_extra={"accepts": "Mapping[str, Any]"}
    )

    @model_validator(mode="after")
    def _has_edges(self) -> Self:
        if "relationship_types" not in self.model_fields_set and self.edge_pattern is None:
            raise TspmgError("The option ", *either("relationship_types", "edge_pattern"), " is required.")
        if (self.weight_property or self.count_edges) and not (self.relationship_types or self.edge_pattern):
            raise TspmgError("There are no edges to weigh. Give ", *either("relationship_types", "edge_pattern"), ".")
        return self


class PathOptions(WeightOptions):
    """The arguments of `Database.path_view`."""

    path: str = Field(description="A path such as (a:User)-[:ASKED]->(q:Question).")
    positions: dict[str, dict[str, Any]] = Field(description="For variables of the path, where their transactions are.")
    parameters: dict[str, Any] | None = like(ViewOptions, "parameters")


class CypherOptions(_ReadingOptions):
    """How `Database.cypher_view` reads the rows of its queries."""

    weight_column: str | None = like(FrameOptions, "weight_column")
    count_edges: bool = like(FrameOptions, "count_edges")

    @model_validator(mode="after")
    def _one_weight(self) -> Self:
        if self.weight_column and self.count_edges:
            raise _two_weights("weight_column")
        return self


class CypherQueries(CypherOptions):
    """All the arguments of `Database.cypher_view`."""

    edges: Names = Field(description="A read-only query that returns source, target, or one for each hop.")
    transactions: Names = Field(description="A read-only query that returns vertex, items, or one for each position.")
    positions: dict[str, str] | None = Field(
        None, description="The name of each position, and the kind of its vertices."
    )
    parameters: dict[str, Any] | None = Field(None, description="The value of each $name in the queries.")
