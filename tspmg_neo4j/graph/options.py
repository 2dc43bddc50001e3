"""The options for reading a graph from frames and files."""

from typing import Literal

from pydantic import Field

from tspmg_neo4j.options import Names, Options


class FrameOptions(Options):
    """The options of `Graph.from_frames`."""

    source_column: str = Field("source", description="The column of the edges that names where each starts.")
    target_column: str = Field("target", description="The column of the edges that names where each ends.")
    vertex_column: str = Field("vertex", description="The column of the transactions that names their vertex.")
    items_column: str | None = Field(None, description="The column that holds the items: items, or item.")
    transaction_column: str | None = Field(
        None, description="Rows of a vertex that agree in this column are one transaction: transaction, beside item."
    )
    separator: str = Field("|", min_length=1, description="Stands between the items in a string.")
    orientation: Literal["NATURAL", "REVERSE", "UNDIRECTED"] = Field("NATURAL", description="The way edges point.")


class FileOptions(FrameOptions):
    """The options of `Graph.from_files`."""

    edges_header: Names = Field((), description="Names for the columns of an edges file that has no header.")
    transactions_header: Names = Field((), description="Names for the columns of a transactions file with no header.")
    encoding: str | None = Field(None, description="The encoding of text files that are not Unicode, such as cp1252.")
