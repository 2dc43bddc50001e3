"""The options of `explore`."""

from pydantic import Field

from tspmg_neo4j.options.base import Items, Names, Options


class ExploreOptions(Options):
    """The options of `explore`."""

    title: str | None = Field(None, description="The name at the top of the page.")
    noun: Names = Field((), description="What to call the vertices, such as papers. Or one for each position.")
    verb: Names = Field((), description="What they do along an edge, such as cite. Or one for each hop.")
    preposition: Names = Field((), description="What stands before their items, such as on, with or who like.")
    vertex_property: str | None = Field(None, description="Show a view's vertices by this property, such as title.")
    show_keys: bool = Field(False, description="Show vertices by their keys.")
    link: str | None = Field(
        None, description="Make each a link, such as https://doi.org/{doi}. Braces name a property, and {} the key."
    )
    exclude_items: Items = Field((), description="Items to leave out of themes, steps, findings and changes.")
    at: str | int = Field(0, description="The position whose time is that of a path: a name or an index.")
    port: int = Field(0, ge=0, le=65535, description="The port on 127.0.0.1. With 0, any free one.")
    browser: bool | None = Field(None, description="Open the page in a browser: by default, unless in a notebook.")
