"""The state of the page, which its address holds. It names items, periods and properties, never a query or a file."""

from collections.abc import Mapping
from datetime import date
from typing import Any, Literal, NamedTuple, Self
from urllib.parse import urlencode

from pydantic import BaseModel, ConfigDict, Field, Json, ValidationError

from tspmg_neo4j import limits
from tspmg_neo4j.answers import Pattern
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.report.drawing import Target
from tspmg_neo4j.report.export import to_json

BY_KEY = "*"  # in place of a property to show


class Span(NamedTuple):
    since: date | None = None
    until: date | None = None  # not included


class Address(BaseModel):
    """One screen. Its methods give the addresses that lead on from it."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    view: int | None = Field(default=None, ge=0)  # which of the suggested ones
    screen: Literal["map", "pattern", "findings", "changes", "search"] = "map"
    pattern: Json[Pattern] = Field(default=(), max_length=limits.MAX_LENGTH + 1)
    of_themes: bool = False  # whether the pattern's items are themes: those of the map of the next two
    map_since: date | None = None
    map_until: date | None = None
    since: date | None = None
    until: date | None = None
    order: Literal["typical", "common"] = "typical"
    hops: int = Field(default=1, ge=0, le=3)
    search: str = Field(default="", max_length=1000)
    show: str = ""
    link: str = ""

    @classmethod
    def parse(cls, query: Mapping[str, str]) -> Self:
        try:
            address = cls.model_validate({name: value for name, value in query.items() if value})
        except ValidationError as invalid:
            raise TspmgError(f'The part "{invalid.errors()[0]["loc"][0]}" of this address is not valid.') from None
        if address.screen == "pattern" and not any(address.pattern):
            raise TspmgError("This address names no pattern.")
        return address

    @property
    def span(self) -> Span:
        return Span(self.since, self.until)

    @property
    def map_span(self) -> Span | None:
        """The span whose themes are the pattern's items, if they are themes."""
        return Span(self.map_since, self.map_until) if self.of_themes else None

    def fields(self, *without: str) -> dict[str, str]:
        """Return what differs from the first screen, as text."""
        defaults = type(self).model_fields
        changed = {name: value for name, value in self if name not in without and value != defaults[name].default}
        return {name: to_json(value) if name == "pattern" else str(value) for name, value in changed.items()}

    def __str__(self) -> str:
        return f"?{urlencode(self.fields())}"

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def to_screen(self, screen: str, **more: Any) -> Self:
        """Go to another screen, with the same span of time and the same way of showing nodes."""
        kept = {name: getattr(self, name) for name in ("view", "since", "until", "order", "show", "link")}
        return type(self)().but(screen=screen, **kept, **more)

    def to_pattern(self, pattern: Pattern) -> Self:
        return self.to_screen("pattern", pattern=pattern)

    def to_item(self, item: str) -> Self:
        return self.to_pattern(((item,),))

    def to_theme(self, name: str) -> Self:
        return self.to_item(name).but(of_themes=True, map_since=self.since, map_until=self.until)

    def to_target(self, target: Target) -> Self:
        return self.to_theme(target.name) if target.kind == "theme" else self.to_item(target.name)
