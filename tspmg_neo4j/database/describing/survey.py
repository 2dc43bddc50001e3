"""Which relationships join which labels, learnt from the server's counts and a sample. And the routes along them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tspmg_neo4j import limits
from tspmg_neo4j.database.describing.routes import Element, Route, Step
from tspmg_neo4j.database.describing.view_cypher import VertexLayout
from tspmg_neo4j.database.session.connection import Connection
from tspmg_neo4j.database.session.queries import OWN_LABELS, quote, template

SAMPLE = 5_000  # nodes of a label, or relationships of a type, that are looked at
MOST_STEPS = 3
_BRANCHES = 8  # links that are followed from one label
_TRIAL_STARTS = 500
_TRIAL_MATCHES = 20_000


class Link(NamedTuple):
    """The relationships of one type between two labels, perhaps followed backward from `source` to `target`."""

    type: str
    source: str
    target: str
    relationships: int
    forward: bool = True

    @property
    def turned(self) -> "Link":
        return self._replace(source=self.target, target=self.source, forward=not self.forward)

    @property
    def stored(self) -> "Link":
        return self if self.forward else self.turned


Chain = tuple[Link, ...]


def links_of(connection: Connection) -> list[Link]:
    """Return the links between the user's labels, the largest first. Several targets share a count by a sample."""
    [(_, leaving)] = connection.read(template("schema/leaving"))
    links = []
    for source, kind in {(each.start_node["name"], each.type) for each in leaving}:
        if source in OWN_LABELS or "\\" in source + kind:
            continue
        rows = connection.read(template("schema/relationships", label=quote(source), type=quote(kind)), most=SAMPLE)
        seen: Counter[str] = Counter()
        for row in rows:
            if set(row["targets"]).isdisjoint(OWN_LABELS):
                seen.update({label: row["seen"] for label in row["targets"] if "\\" not in label})
        scale = rows[0]["total"] / sum(row["seen"] for row in rows) if rows else 0
        links += [Link(kind, source, target, round(count * scale)) for target, count in seen.items()]
    return sorted(links, key=lambda link: (-link.relationships, link))


def leaving(links: Sequence[Link], label: str) -> list[Link]:
    """Return the first few links by which one can go on from a label, in either direction."""
    return [way for link in links for way in (link, link.turned) if way.source == label][:_BRANCHES]


def chains(links: Sequence[Link], label: str) -> Iterator[Chain]:
    """Yield the ways to go on from a label, the shortest first. Only one of two steps may turn back on itself."""
    found: list[Chain] = [(link,) for link in leaving(links, label)]
    for chain in found:
        yield chain
        if len(chain) < MOST_STEPS and not is_there_and_back(chain):
            onward = leaving(links, chain[-1].target)
            found += [(*chain, link) for link in onward if len(chain) == 1 or link != chain[-1].turned]


def is_there_and_back(chain: Chain) -> bool:
    return len(chain) == 2 and chain[1] == chain[0].turned


def route_of(chain: Chain, links: Sequence[Link], to_vertex: bool = False) -> Route:
    """Return a route that has a label only where a step could also lead to another. A vertex at its end has none."""
    steps = []
    for at, link in enumerate(chain, 1):
        ways = (one if link.forward else one.turned for one in links if one.type == link.type)
        is_clear = {way.target for way in ways if way.source == link.source} == {link.target}
        is_vertex = to_vertex and at == len(chain)
        node = Element() if is_clear or is_vertex else Element((link.target,))
        steps.append(Step(Element((link.type,)), "NATURAL" if link.forward else "REVERSE", node))
    return tuple(steps)


def works(layout: VertexLayout, route: Route, first_relationships: int = 0) -> bool:
    """Try a route on a few vertices: it must lead to other nodes, and not to so many that it would be refused."""
    steps = (
        f"MATCH (n){step.cypher('r', 'm')} WITH origin, {'lead' if at else 'r'} AS lead, m AS n LIMIT $most"
        for at, step in enumerate(route)
    )
    query = layout.query("view/trial", first=route[0].cypher("r", "m"), steps="\n".join(steps))
    [(matches, leads)] = layout.read(query, route, starts=_TRIAL_STARTS, most=_TRIAL_MATCHES)
    return matches > 0 and (len(route) == 1 or first_relationships * matches / leads <= limits.MAX_FRAGMENT_MATCHES)
