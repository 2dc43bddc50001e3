"""How a view is stored, as fragments of Cypher: its vertices, its edges and its transactions."""

import hashlib
import re
from dataclasses import dataclass, field, replace
from typing import Any

from neo4j import Record

from tspmg_neo4j.answers import Origin
from tspmg_neo4j.database.describing import expressions
from tspmg_neo4j.database.describing.expressions import STRINGS
from tspmg_neo4j.database.describing.naming import Naming
from tspmg_neo4j.database.describing.routes import (
    Condition,
    Element,
    Route,
    Step,
    backward,
    outline,
    parameters_of,
    pattern,
)
from tspmg_neo4j.database.describing.transaction_cypher import TransactionStorage
from tspmg_neo4j.database.session.connection import Connection
from tspmg_neo4j.database.session.queries import quote, template

DEFAULT_PROPERTY = "transactions"
TIMES_PROPERTY = "transactionTimes"  # lists parallel to it, which `load` writes
KEYS_PROPERTY = "transactionKeys"
TABLE_PROPERTY = re.compile(r"tspmg_[0-9a-f]{12}_\w+")  # of a degree table


@dataclass(frozen=True)
class VertexLayout:
    """The vertices at one position, with their transactions. Its Cypher is about the variable `n`."""

    connection: Connection
    vertex: Element  # such a node may still lack transactions
    naming: Naming
    storage: TransactionStorage
    via: Route = ()  # to the holders of its transactions, if the vertex does not hold them itself
    on: bool = False  # the holder is the relationship of `via`
    reached: bool = False  # these nodes are the ends of another layout's `via`, so even an empty one is a transaction
    edge: Step | None = None  # the relationships that are edges, in a view that has no `edge_pattern`
    key_property: str | None = field(default=None, compare=False)  # as the user gave it
    shares_labels: bool = True  # some node of the package's own may have been given one of the labels
    count_edges: bool = False  # each relationship of `edge` weighs 1, so that repeats add up

    def query(self, path: str, /, **fragments: str | int) -> str:
        """Fill a template, which may use `labels`, `where`, `vertex`, `key`, `size` and `edge`."""
        ours = {
            "labels": self.labels,
            "where": " AND ".join(condition.cypher("n") for condition in self.vertex.conditions) or "true",
            "vertex": self.vertex.test("n", self.shares_labels),
            "key": self.naming.key("n"),
            "size": self.size,
            "edge": self.edge.arrow() if self.edge else "",
        }
        return template(path, **ours | fragments)

    def read(self, query: str, /, *routes: Route, **parameters: Any) -> list[Record]:
        """Run a query with the values that the layout's conditions name, and those of further `routes`."""
        return self.connection.read(query, **self.parameters(*routes), **parameters)

    def parameters(self, *routes: Route) -> dict[str, Any]:
        return parameters_of(*self.routes, *routes, start=self.vertex)

    @property
    def routes(self) -> tuple[Route, ...]:
        return self.via, self.storage.items_via, self.storage.broader_via

    def stored_edge(self, variable: str = "") -> str:
        """The arrow of `edge` in the direction in which its relationships are stored."""
        assert self.edge
        return self.edge._replace(orientation="NATURAL").arrow(variable)

    @property
    def weight(self) -> str | None:
        """What the relationship `r` adds to the weight of its edge, as a float. It is -1 if its value is no weight."""
        if self.edge and self.edge.weight:
            return expressions.weight(f"r.{quote(self.edge.weight)}")
        return "1.0" if self.edge and self.count_edges else None

    def origin(self, description: str) -> Origin:
        """The origin of a sample that is drawn now along `edge`."""
        return replace(ViewDefinition((self,), ()).origin(description), weighted=self.weight is not None)

    @property
    def labels(self) -> str:
        """The label expression of a vertex: `(n:{labels})`."""
        return self.vertex.labels(self.shares_labels)  # each label costs a look at every edge

    @property
    def holder(self) -> str:
        """The variable that `holders` binds."""
        if self.on:
            return "_t_r0"
        return "_t" if self.via else "n"

    @property
    def holders(self) -> str:
        """A clause that leaves one row for each holder of a vertex, if that has any transaction."""
        always = self.storage.form == "items" and (self.via or self.reached)
        present = "true" if always else self.storage.present(self.holder)
        return f"MATCH {self._via} WHERE {present}" if self.via else f"WITH * WHERE {present}"

    @property
    def is_simple(self) -> bool:
        """Whether all that a vertex holds is one relationship from its holder, and that one from the vertex."""
        return len(self.via) <= 1 and len(self.storage.items_via) <= 1

    @property
    def held(self) -> str:
        """A list with an entry for each transaction: its string or its holder. Only views that sample have one."""
        if self.storage.form == "strings":
            value = f"n.{quote(self.storage.properties[0])}"
            return f"CASE WHEN {value} IS :: {STRINGS} THEN coalesce({value}, []) ELSE [false] END"
        if self.via:
            return f"[{self._via} | {self.holder}]"
        return f"CASE WHEN {self.storage.present('n')} THEN [n] ELSE [] END"

    @property
    def size(self) -> str:
        """The length of `held`, which may be 0."""
        return f"COUNT {{ {self._via} }}" if self.via else f"size({self.held})"

    def picked(self) -> tuple[list[str], dict[str, str]]:
        """Lists of the cells, and of the keys if any can be shared, of those of `held` that are at some `places`."""
        if self.storage.form == "items":
            cells = [f"[_t IN [_at IN places | held[_at]] | {cell}]" for cell in self.storage.cells("_t")]
            if self.via and not self.on:
                return cells, {"holders": "[_at IN places | elementId(held[_at])]"}
            return cells, {}
        cells = ["[_at IN places | held[_at]]"]
        stored = self.storage.extras("n").get("keys")
        if not stored:
            return cells, {}
        keys = f"[_all IN [{stored}] | [_at IN places | CASE WHEN _all IS :: STRING THEN _all ELSE _all[_at] END]][0]"
        return cells, {"keys": keys}

    def at_holders(self) -> "VertexLayout":
        """Return a layout that reads the nodes at the end of `via`, or the vertices if it ends in none."""
        anywhere = replace(self, vertex=Element(), naming=Naming(()), edge=None, shares_labels=True)
        return replace(anywhere, via=(), reached=True) if self.via and not self.on else anywhere

    def at_items(self) -> "VertexLayout":
        """Return a layout that reads item nodes, each as a transaction of the items that it stands for."""
        itself = replace(self.storage, items_via=(), time_property=None, is_item=True)
        return replace(self.at_holders(), storage=itself)

    def table_property(self, suffix: str) -> str:
        """The unquoted name of a property that belongs to this view alone, and that `clean` removes."""
        assert self.edge
        edges = (sorted(set(self.vertex.names)), sorted(set(self.edge.relationship.names)), self.edge.orientation)
        counted = (edges, self.size, self.weight) if self.weight else (edges, self.size)
        digest = hashlib.sha256(repr(counted).encode()).hexdigest()
        return f"tspmg_{digest[:12]}_{suffix}"

    @property
    def _via(self) -> str:
        return pattern("n", self.via, "_t")


@dataclass(frozen=True)
class ViewDefinition:
    """A whole view. Without `positions` it has one layout and at most one hop, which repeat."""

    layouts: tuple[VertexLayout, ...]
    hops: tuple[Route, ...]  # each must also end in a vertex of the next position. The layout's own `edge` is not one
    positions: tuple[str, ...] = ()
    orientation: str = "NATURAL"
    count_edges: bool = False  # an edge weighs the number of its matches
    has_unasked_weight: bool = False  # the relationships of an edge have a `weight`, as binding finds
    passed_keys: tuple[tuple[str, str], ...] = ()  # label → the property that names a node inside a hop, once bound

    def at(self, position: int) -> VertexLayout:
        return self.layouts[position if self.positions else 0]

    @property
    def routes(self) -> list[Route]:
        return [*self.hops, *(route for layout in self.layouts for route in layout.routes)]

    @property
    def edge_routes(self) -> tuple[Route, ...]:
        """The route of each hop, also where the layout's own `edge` gives it."""
        edge = self.layouts[0].edge
        return ((edge,),) if edge else self.hops

    @property
    def weight_properties(self) -> list[str]:
        return [step.weight for route in self.edge_routes for step in route if step.weight]

    @property
    def key_properties(self) -> set[str]:
        """The properties that name the vertices of a bound view, and the nodes that its hops pass through."""
        of_vertices = {name for layout in self.layouts for name in layout.naming.properties}
        return of_vertices | {name for _, name in self.passed_keys}

    def origin(self, description: str) -> Origin:
        """The origin of a graph that is read now."""
        routes = self.edge_routes
        if self.orientation == "REVERSE":
            routes = tuple(map(backward, self.hops)) or routes  # an `edge` has its orientation already
        labels = tuple("|".join(layout.vertex.names) for layout in self.layouts)
        return replace(Origin.now(description), labels=labels, relationships=tuple(map(outline, routes)))

    @property
    def nodes(self) -> list[Element]:
        return [*(layout.vertex for layout in self.layouts), *(step.node for route in self.routes for step in route)]

    @property
    def relationships(self) -> list[Element]:
        return [step.relationship for route in self.routes for step in route]

    @property
    def conditions(self) -> list[Condition]:
        return [condition for part in (*self.nodes, *self.relationships) for condition in part.conditions]
