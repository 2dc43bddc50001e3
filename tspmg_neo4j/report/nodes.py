"""What a page shows of the nodes behind a pattern. It shows nothing of them unless the caller says what."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote

from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.report.wording import visible

_FIELD = re.compile(r"\{([^{}]*)\}")  # a property, or the vertex's key if it is empty
_WEB_ADDRESS = re.compile(r"https?://[^\s/]", re.IGNORECASE)
_LONGEST = 300  # letters of a property


class ShownNode(NamedTuple):
    text: str
    url: str = ""


class ShownEvidence(NamedTuple):
    """An explanation, with its vertices as they are shown."""

    paths: int | None
    exact: bool
    vertices: list[tuple[ShownNode, int, float]]  # with its position and its share
    examples: list[list[tuple[ShownNode, Sequence[str]]]]  # for each position, with the items that it holds


@dataclass(frozen=True)
class NodeDisplay:
    """Shows vertices by a property of their nodes in `view`, or else by their keys, each perhaps as a link."""

    view: Any = None
    vertex_property: str | None = None
    link: str | None = None  # a template such as https://doi.org/{doi}

    def __post_init__(self) -> None:
        if self.link and not (_WEB_ADDRESS.match(self.link) or _FIELD.fullmatch(self.link)):
            raise TspmgError(Option("link"), " must start with http:// or https://, as in https://doi.org/{doi}.")
        if hasattr(self.view, "property_of"):
            return
        if self.vertex_property:
            raise TspmgError(Option("vertex_property"), " is read from the database, so it needs a view.")
        if self._linked_properties:
            raise TspmgError(Option("link"), " names a property, which needs a view. {} stands for a vertex's key.")

    @property
    def _linked_properties(self) -> set[str]:
        return set(filter(None, _FIELD.findall(self.link or "")))

    def look_up(self, vertices: Iterable[tuple[int, str]]) -> dict[tuple[int, str], ShownNode]:
        """Return how each vertex is shown. They are given by their position and their name."""
        by_position: dict[int, set[str]] = {}
        for position, name in vertices:
            by_position.setdefault(position, set()).add(name)
        wanted = self._linked_properties | ({self.vertex_property} if self.vertex_property else set())
        values = {one: self._values(one, by_position) for one in wanted}
        shown = {}
        for position, names in by_position.items():
            for name in names:
                own = {one: known[position, name] for one, known in values.items() if (position, name) in known}
                shown[position, name] = ShownNode(self._text(name, own), self._url(own | {"": name}))
        return shown

    def _values(self, name: str, by_position: Mapping[int, set[str]]) -> dict[tuple[int, str], str]:
        """Read a property. A path's positions may be of several kinds, so it is enough that one of them has it."""
        lacking = [position for position in by_position if not self._may_have(position, name)]
        if len(lacking) == len(by_position) and not self._any_position_has(name):
            lacking = []  # so that the view says what is wrong
        values: dict[tuple[int, str], str] = {}
        for position in by_position.keys() - lacking:
            found = self.view.property_of(position, sorted(by_position[position]), name)
            values |= {(position, vertex): value for vertex, value in found.items()}
        return values

    def _may_have(self, position: int, name: str) -> bool:
        return not self.view.positions or name in self.view.property_names(position)

    def _any_position_has(self, name: str) -> bool:
        return any(self._may_have(position, name) for position in range(len(self.view.positions)))

    def _text(self, name: str, own: Mapping[str, str]) -> str:
        # A key is no stand-in for a missing property: it may be what the caller did not want shown.
        text = own.get(self.vertex_property, f"(no {self.vertex_property})") if self.vertex_property else name
        return visible(text if len(text) <= _LONGEST else text[:_LONGEST] + "…")

    def _url(self, own: Mapping[str, str]) -> str:
        if not self.link or not self._linked_properties <= own.keys():
            return ""
        if not _FIELD.fullmatch(self.link):  # or else the value is the whole address
            own = {name: quote(value, errors="replace") for name, value in own.items()}
        url = _FIELD.sub(lambda field: own[field[1]], self.link)
        return visible(url) if _WEB_ADDRESS.match(url) else ""

    def evidence(self, explanations: Sequence[Any]) -> list[ShownEvidence]:
        """Show the vertices and example paths of some explanations, with one look-up for them all."""
        vertices = []
        for explanation in explanations:
            vertices += [(row["position"], row["vertex"]) for row in explanation.vertices]
            vertices += [step for example in explanation.examples for step in enumerate(example["path"])]
        shown = self.look_up(vertices)

        def path(example: Any) -> list[tuple[ShownNode, Sequence[str]]]:
            nodes = [shown[step] for step in enumerate(example["path"])]
            return list(zip(nodes, example["transactions"], strict=True))

        return [
            ShownEvidence(
                explanation.paths,
                explanation.exact,
                [
                    (shown[row["position"], row["vertex"]], row["position"], row["share"])
                    for row in explanation.vertices
                ],
                [path(example) for example in explanation.examples],
            )
            for explanation in explanations
        ]
