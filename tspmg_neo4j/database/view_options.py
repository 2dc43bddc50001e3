"""The options of views."""

from typing import Literal

from pydantic import Field

from tspmg_neo4j.options import Guide, Names, Options, PatternOptions, like


class TableOptions(Options):
    """The options of `View.degrees`."""

    length: int = like(PatternOptions, "length")
    guide: Guide = Field("sequences", description="The table that steers the sampler.")


class ViewOptions(Options):
    """The options of `Database.view`."""

    node_labels: Names = Field(min_length=1, description="A node with any of these labels is a vertex.")
    relationship_types: Names = Field(min_length=1, description="A relationship of any of these types is an edge.")
    orientation: Literal["NATURAL", "REVERSE", "UNDIRECTED"] = Field("NATURAL", description="The way edges point.")
    key_property: str | None = Field(None, description="Names a vertex: a unique property, else the element id.")
    transactions_property: str | None = Field(None, description="Holds one string per transaction: transactions.")
    separator: str = Field("|", min_length=1, description="Stands between the items in a string.")
    items_property: str | None = Field(None, description="A flat list, or one string, that is a single transaction.")
    transactions_via: str | None = Field(None, description="Relationship type to nodes that are one transaction each.")
    items_via: str | None = Field(None, description="Relationship type to item nodes, named by items_property.")
    transactions_on: str | None = Field(None, description="Relationship type of which each is one transaction.")
    text_property: str | None = Field(None, description="Holds text, of which each sentence is a transaction.")
    text_items: Literal["phrases", "words"] = Field("phrases", description="The items of a sentence.")
