"""Parts of a path through the database. Each is written as Cypher for the server, and as text for the user."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tspmg_neo4j.database.session.queries import NOT_OURS, quote
from tspmg_neo4j.errors import Private

_ARROWS = {"NATURAL": "-[{}]->", "REVERSE": "<-[{}]-", "UNDIRECTED": "-[{}]-"}
_OPPOSITE = {"NATURAL": "REVERSE", "REVERSE": "NATURAL", "UNDIRECTED": "UNDIRECTED"}


@dataclass(frozen=True)
class Condition:
    """A comparison of a property with a value, which reaches the server only as the parameter `slot`."""

    name: str
    operator: str
    function: str  # such as `date`, which the server applies to the value
    value: Any = field(compare=False)
    written: str = field(compare=False)  # the value as the user wrote it
    parameter: str = field(compare=False)  # the user's name for it, if it has one
    slot: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "slot", f"where_{hashlib.sha256(repr(self.value).encode()).hexdigest()[:16]}")

    def cypher(self, variable: str) -> str:
        return f"{variable}.{quote(self.name)} {self.operator} {self.function}(${self.slot})"

    def text(self, variable: str) -> str:
        return f"{written(variable)}.{written(self.name)} {self.operator} {self.written}"


@dataclass(frozen=True)
class Element:
    """A node with any of some labels, or a relationship of any of some types. Without `names`, any will do."""

    names: tuple[str, ...] = ()
    conditions: tuple[Condition, ...] = ()
    variable: str = field(default="", compare=False)

    @property
    def any_of(self) -> str:
        return "|".join(map(quote, self.names))

    def labels(self, may_be_ours: bool = True) -> str:
        """The label expression of such a node, which none of the package's own meets."""
        if not self.names:
            return NOT_OURS
        return f"({self.any_of})&{NOT_OURS}" if may_be_ours else f"({self.any_of})"

    def test(self, node: str, may_be_ours: bool = True) -> str:
        """Whether the variable `node` is such a node."""
        met = " AND ".join([f"{node}:{self.labels(may_be_ours)}", *(one.cypher(node) for one in self.conditions)])
        # The CASE hides them from the planner, which might otherwise scan a label or an index for each row.
        return f"CASE WHEN {met} THEN true ELSE false END"

    @property
    def text(self) -> str:
        text = written(self.variable) if self.variable else ""
        if self.names:
            text += ":" + "|".join(map(written, self.names))
        if self.conditions:
            text += " WHERE " + " AND ".join(condition.text(self.variable) for condition in self.conditions)
        return text

    @property
    def bare(self) -> "Element":
        """The labels or types alone."""
        return Element(self.names)

    @property
    def words(self) -> Private:
        """The text, for a message. Its conditions are private."""
        return Private(self.text, self.bare.text if self.conditions else self.text)


class Step(NamedTuple):
    """A relationship, and the node that it leads to."""

    relationship: Element
    orientation: str = "NATURAL"
    node: Element = Element()
    weight: str | None = None  # the property of the relationship that a match weighs

    def arrow(self, variable: str = "", hops: str = "") -> str:
        """The relationship alone. It needs a `variable` if it has conditions. `hops` is like `*0..3`."""
        inside = variable
        if self.relationship.names:
            inside += f":{self.relationship.any_of}"
        inside += hops
        if self.relationship.conditions:
            inside += " WHERE " + " AND ".join(condition.cypher(variable) for condition in self.relationship.conditions)
        return _ARROWS[self.orientation].format(inside)

    def cypher(self, relationship: str, node: str) -> str:
        return f"{self.arrow(relationship)}({node} WHERE {self.node.test(node)})"

    @property
    def turned(self) -> "Step":
        return self._replace(orientation=_OPPOSITE[self.orientation])

    def overlaps(self, other: "Step") -> bool:
        """Whether one relationship could serve both steps."""
        own = set(self.relationship.names)
        others = set(other.relationship.names)
        return not own or not others or bool(own & others)


Route = tuple[Step, ...]  # it starts at a node that is known


def typed(*types: str, orientation: str = "NATURAL") -> Route:
    """Return the route along one relationship of any of `types`."""
    return (Step(Element(types), orientation),)


def ending_in(route: Route, node: Element) -> Route:
    """Return a route whose last node is also such a `node`. Its own labels, if it has any, stand for both."""
    own = route[-1].node
    end = Element(own.names or node.names, own.conditions + node.conditions, own.variable or node.variable)
    return (*route[:-1], route[-1]._replace(node=end))


def backward(route: Route) -> Route:
    """Return the route that leads from the end of `route` to where it starts."""
    nodes = [Element(), *(step.node for step in route)]
    return tuple(step.turned._replace(node=node) for step, node in zip(route, nodes, strict=False))[::-1]


def pattern(start: str, route: Route, end: str) -> str:
    """Write a route as Cypher between two variables. Its other variables are named after `end`."""
    nodes = [*(f"{end}_n{at}" for at in range(len(route) - 1)), end]
    return f"({start})" + "".join(step.cypher(f"{end}_r{at}", nodes[at]) for at, step in enumerate(route))


def route_text(route: Route) -> str:
    """Write a route as a user would, without its last node if that is any node."""
    steps = (f"{_ARROWS[step.orientation].format(step.relationship.text)}({step.node.text})" for step in route)
    return "".join(steps).removesuffix("()")


def option_text(route: Route) -> str:
    """Write a route as the value of `transactions_via`: a type, where that says it all."""
    types = route[0].relationship.names
    if len(types) == 1 and route == typed(*types) and not is_fragment(types[0]):
        return types[0]
    return route_text(route)


def outline(route: Route) -> str:
    """Write a route by its types and directions alone."""
    return route_text(tuple(Step(step.relationship.bare, step.orientation) for step in route))


def route_words(route: Route, write: Callable[[Route], str] = route_text) -> Private:
    """Write a route for a message. Its conditions are private."""
    if not parameters_of(route):
        return Private(write(route), write(route))
    bare = tuple(Step(step.relationship.bare, step.orientation, step.node.bare) for step in route)
    return Private(write(route), write(bare))


def is_fragment(text: str) -> bool:
    """Tell a part of a path from the name of a relationship type."""
    return bool(re.match(r"\s*(<\s*-|-\s*[-\[]|[(\[])", text))


def written(name: str) -> str:
    return name if name.isidentifier() and name.upper() != "WHERE" else quote(name)


def parameters_of(*routes: Route, start: Element | None = None) -> dict[str, Any]:
    """Return the values that the conditions in some routes compare with, and those of the node at their `start`."""
    parts = [
        start or Element(),
        *(part for route in routes for step in route for part in (step.relationship, step.node)),
    ]
    return {condition.slot: condition.value for part in parts for condition in part.conditions}
