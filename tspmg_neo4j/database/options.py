"""The options of `Database.load`."""

from pydantic import Field

from tspmg_neo4j.options import Options


class LoadOptions(Options):
    """Where a graph goes in the database."""

    label: str = Field(description="The label of the vertices.")
    relationship_type: str = Field(description="The type of the edges.")
    key_property: str = Field("id", description="Holds a vertex's name, under a uniqueness constraint.")
    integer_keys: bool = Field(False, description="Store and match names as integers, not as text.")
    replace: bool = Field(False, description="Overwrite transactions that a node already has.")
