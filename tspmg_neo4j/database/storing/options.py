"""The options of the calls that write on a user's nodes."""

from pydantic import Field

from tspmg_neo4j import limits
from tspmg_neo4j.options.base import Options


class LoadOptions(Options):
    """Where a graph goes in the database."""

    label: str = Field(description="The label of the vertices.")
    relationship_type: str = Field(description="The type of the edges.")
    key_property: str = Field("id", description="Holds a vertex's name, under a uniqueness constraint.")
    integer_keys: bool = Field(False, description="Store and match names as integers, not as text.")
    replace: bool = Field(False, description="Overwrite transactions that a node already has, and weights of edges.")


class LinkOptions(Options):
    """The options of `Database.link`."""

    top: int = Field(25, ge=1, le=limits.MAX_LINKED_NODES, description="Vertices to link at each position of a row.")


class FeatureWriteOptions(Options):
    """The options of `Database.write_features`."""

    property: str = Field(min_length=1, description="Holds a list of floats on each node.")
    overwrite: bool = Field(False, description="Replace values that the package did not write. They are then lost.")
