"""Says why a route or a property finds nothing. Neo4j would answer either with no rows."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from tspmg_neo4j.database.describing import survey
from tspmg_neo4j.database.describing.routes import (
    Element,
    Route,
    Step,
    ending_in,
    option_text,
    parameters_of,
    route_words,
)
from tspmg_neo4j.database.describing.view_cypher import VertexLayout
from tspmg_neo4j.database.session.queries import quote
from tspmg_neo4j.errors import Private, TspmgError, Words, did_you_mean

ALL = 2**62
_TRIED_REPAIRS = 6
_WAYS = {"NATURAL": "an outgoing", "REVERSE": "an incoming", "UNDIRECTED": "a"}


class Reach:
    """What a route reaches from a layout's vertices: nodes, or if `on` is set, the last relationships."""

    def __init__(self, layout: VertexLayout, route: Route = (), on: bool = False) -> None:
        self.layout = layout
        self.route = route
        self._on = on

    def facts(self, facts: str, condition: str = "true", most: int = survey.SAMPLE, **parameters: Any) -> list[Any]:
        """Return the distinct entries of a list about each `n`, of the first few that meet a condition."""
        steps = []
        for number, step in enumerate(self.route, 1):
            kept = "r" if self._on and number == len(self.route) else "m"
            steps.append(f"MATCH (n){step.cypher('r', 'm')} WITH DISTINCT {kept} AS n")
        query = self.layout.query("view/reached", steps="\n".join(steps), condition=condition, facts=facts)
        parameters |= self.layout.parameters(self.route)
        return [fact for (fact,) in self.layout.connection.read(query, most=most, **parameters)]

    def exists(self, condition: str = "true", **parameters: Any) -> bool:
        return bool(self.facts("[true]", condition, 1, **parameters))

    def all_ids(self) -> list[str]:
        return self.facts("[elementId(n)]", most=ALL)

    def then(self, *steps: Step) -> "Reach":
        return Reach(self.layout, (*self.route, *steps))

    @property
    def labels(self) -> list[str]:
        last = self.route[-1].node if self.route else self.layout.vertex
        return list(last.names) or sorted(self.facts("labels(n)"))

    @property
    def noun(self) -> str:
        if self._on:
            return f"{_quoted(self.route[-1].relationship.names)} relationship".strip()
        return f"{_quoted(self.labels)} node".strip()


def check_property(reach: Reach, name: str) -> None:
    if not reach.exists(f"n.{quote(name)} IS NOT NULL"):
        near = did_you_mean(name, reach.facts("keys(n)")) or " `tspmg inspect` lists the candidates."
        via = [" that is reached by ", route_words(reach.route, option_text)] if reach.route else []
        raise TspmgError(f"No {reach.noun}", *via, f' has the property "{name}".{near}')


def check_route(start: Reach, route: Route, advice: Callable[[Route], Words], end: Element | None = None) -> None:
    """Refuse a route that leads nowhere, or never to an `end`. `advice` says how to give another that would work."""
    whole = ending_in(route, end) if end else route
    if start.then(*whole).exists():
        return
    if not start.exists():  # the labels are in use, so it is the vertex's own conditions
        vertex = start.layout.vertex
        _refuse_conditions(Reach(replace(start.layout, vertex=vertex.bare)), vertex)
    at = 0
    while at < len(whole) - 1 and start.then(*whole[: at + 1]).exists():
        at += 1
    before = start.then(*whole[:at])
    step = whole[at]
    anywhere = Step(step.relationship.bare, step.orientation)
    labelled = before.then(anywhere._replace(node=step.node.bare))
    if (step.relationship.conditions or step.node.conditions) and labelled.exists():
        _refuse_conditions(Reach(start.layout, labelled.route, on=True), step.relationship)
        _refuse_conditions(labelled, step.node)
        both = Private(f"[{step.relationship.text}] and ({step.node.text})", "the conditions of one step")
        raise TspmgError("Nothing meets both ", both, ".")
    links = survey.links_of(start.layout.connection)
    if not before.then(anywhere).exists():
        cause = _no_such_relationship(before, step, links)
    elif end and at == len(route) - 1 and not route[-1].node.names:
        cause = f"{_where_it_leads(before, anywhere)}, which is not a vertex of this view."
    else:
        cause = f"{_where_it_leads(before, anywhere)}, which is not {' or '.join(step.node.names)}."
    for repair in islice(_repairs(start, route, at, links, end), _TRIED_REPAIRS):
        if survey.works(start.layout, start.route + (ending_in(repair, end) if end else repair)):
            raise TspmgError(cause, " ", *advice(repair))
    raise TspmgError(cause)


def _where_it_leads(before: Reach, step: Step) -> str:
    name = " or ".join(step.relationship.names) or "Any relationship"
    here, there = (" or ".join(reach.labels) or "a node without a label" for reach in (before, before.then(step)))
    if step.orientation == "REVERSE":
        return f"{name} leads to {here} from {there}"
    return f"{name} leads from {here} to {there}"


def _no_such_relationship(before: Reach, step: Step, links: list[survey.Link]) -> str:
    types = step.relationship.names
    kind = f"{_WAYS[step.orientation]} {_quoted(types)}".strip()
    cause = f"No {before.noun} has {kind} relationship."
    ways = [f"from {link.source} to {link.target}" for link in links if link.type in types]
    if ways:
        cause += f" {' or '.join(types)} leads {' and '.join(ways[:3])}."
    return cause


def _repairs(start: Reach, route: Route, at: int, links: list[survey.Link], end: Element | None) -> Iterator[Route]:
    """Yield the route with its dead step turned round, and then the shortest others that have that step's type."""
    yield (*route[:at], route[at].turned, *route[at + 1 :])
    types = route[at].relationship.names
    last = route[-1].relationship.names
    for label in start.labels:
        for chain in survey.chains(sorted(links, key=lambda link: link.type not in types), label):
            arrives = chain[-1].target in end.names if end and end.names else chain[-1].type in last
            if arrives and any(link.type in types for link in chain):
                yield survey.route_of(chain, links, to_vertex=bool(end))


def _refuse_conditions(reach: Reach, element: Element) -> None:
    """Raise if nothing that is reached meets the element's conditions."""
    parameters = parameters_of(start=element)
    for condition in element.conditions:
        check_property(reach, condition.name)
        if not reach.exists(condition.cypher("n"), **parameters):
            value = f"n.{quote(condition.name)}"
            types = reach.facts(f"[replace(valueType({value}), ' NOT NULL', '')]", f"{value} IS NOT NULL")
            raise TspmgError(
                f"No {reach.noun} meets ",
                Private(condition.text(element.variable), "a condition of the view"),
                f'. There, "{condition.name}" is {" or ".join(sorted(types))}, and only a value of the same kind '
                "compares with it.",
            )
    if element.conditions and not reach.exists(" AND ".join(c.cypher("n") for c in element.conditions), **parameters):
        raise TspmgError(f"No {reach.noun} meets all of ", Private(f"({element.text})", "its conditions"), ".")


def _quoted(names: Any) -> str:
    return " or ".join(f'"{name}"' for name in names)
