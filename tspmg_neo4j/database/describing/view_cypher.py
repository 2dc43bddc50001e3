"""How a view is stored, as fragments of Cypher: its vertices, its edges and its transactions."""

import hashlib
import re
from dataclasses import dataclass, field, replace
from typing import Any

from neo4j import Record

from tspmg_neo4j.database.describing.expressions import STRINGS
from tspmg_neo4j.database.describing.naming import Naming
from tspmg_neo4j.database.describing.routes import Condition, Element, Route, Step, parameters_of, pattern
from tspmg_neo4j.database.describing.transaction_cypher import Contents
from tspmg_neo4j.database.session.connection import Connection
from tspmg_neo4j.database.session.queries import quote, template

DEFAULT_PROPERTY = "transactions"
TIMES_PROPERTY, KEYS_PROPERTY = "transactionTimes", "transactionKeys"  # lists parallel to it, which `load` writes
TABLE_PROPERTY = re.compile(r"tspmg_[0-9a-f]{12}_\w+")  # of a degree table


@dataclass(frozen=True)
class Layout:
    """The vertices at one position, with their transactions. Its Cypher is about the variable `n`."""

    connection: Connection
    vertex: Element  # such a node may still lack transactions
    naming: Naming
    contents: Contents
    via: Route = ()  # to the holders of its transactions, if the vertex does not hold them itself
    on: bool = False  # the holder is the relationship of `via`
    reached: bool = False  # these nodes are the ends of another layout's `via`, so even an empty one is a transaction
    edge: Step | None = None  # the relationships that are edges, in a view that has no `edge_pattern`
    key_property: str | None = field(default=None, compare=False)  # as the user gave it
    shares_labels: bool = True  # some node of the package's own may have been given one of the labels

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
        return parameters_of(self.via, self.contents.items_via, *routes, start=self.vertex)

    @property
    def labels(self) -> str:
        """The label expression of a vertex: `(n:{labels})`."""
        return self.vertex.labels(self.shares_labels)  # each label costs a look at every edge

    @property
    def holder(self) -> str:
        """The variable that `holders` binds."""
        return "_t_r0" if self.on else "_t" if self.via else "n"

    @property
    def holders(self) -> str:
        """A clause that leaves one row for each holder of a vertex, if that has any transaction."""
        always = self.contents.form == "items" and (self.via or self.reached)
        present = "true" if always else self.contents.present(self.holder)
        return f"MATCH {self._via} WHERE {present}" if self.via else f"WITH * WHERE {present}"

    @property
    def is_simple(self) -> bool:
        """Whether all that a vertex holds is one relationship from its holder, and that one from the vertex."""
        return len(self.via) <= 1 and len(self.contents.items_via) <= 1

    @property
    def held(self) -> str:
        """A list with an entry for each transaction: its string or its holder. Only views that sample have one."""
        if self.contents.form == "strings":
            value = f"n.{quote(self.contents.properties[0])}"
            return f"CASE WHEN {value} IS :: {STRINGS} THEN coalesce({value}, []) ELSE [false] END"
        if self.via:
            return f"[{self._via} | {self.holder}]"
        return f"CASE WHEN {self.contents.present('n')} THEN [n] ELSE [] END"

    @property
    def size(self) -> str:
        """The length of `held`, which may be 0."""
        return f"COUNT {{ {self._via} }}" if self.via else f"size({self.held})"

    def picked(self) -> tuple[list[str], dict[str, str]]:
        """Lists of the cells, and of the keys if any can be shared, of those of `held` that are at some `places`."""
        if self.contents.form == "items":
            cells = [f"[_t IN [_at IN places | held[_at]] | {cell}]" for cell in self.contents.cells("_t")]
            return cells, {"holders": "[_at IN places | elementId(held[_at])]"} if self.via and not self.on else {}
        stored = self.contents.extras("n").get("keys")
        keys = f"[_all IN [{stored}] | [_at IN places | CASE WHEN _all IS :: STRING THEN _all ELSE _all[_at] END]][0]"
        return ["[_at IN places | held[_at]]"], {"keys": keys} if stored else {}

    def at_holders(self) -> "Layout":
        """Return a layout that reads the nodes at the end of `via`, or the vertices if it ends in none."""
        ends = {"via": (), "reached": True} if self.via and not self.on else {}
        return replace(self, vertex=Element(), naming=Naming(()), edge=None, shares_labels=True, **ends)  # type: ignore[arg-type]

    def table_property(self, suffix: str) -> str:
        """The unquoted name of a property that belongs to this view alone, and that `clean` removes."""
        assert self.edge
        shape = (sorted({*self.vertex.names}), sorted({*self.edge.relationship.names}), self.edge.orientation)
        digest = hashlib.sha256(repr((shape, self.size)).encode()).hexdigest()
        return f"tspmg_{digest[:12]}_{suffix}"

    @property
    def _via(self) -> str:
        return pattern("n", self.via, "_t")


@dataclass(frozen=True)
class Shape:
    """A whole view. Without `positions` it has one layout and at most one hop, which repeat."""

    layouts: tuple[Layout, ...]
    hops: tuple[Route, ...]  # each must also end in a vertex of the next position. The layout's own `edge` is not one
    positions: tuple[str, ...] = ()
    orientation: str = "NATURAL"

    def at(self, position: int) -> Layout:
        return self.layouts[position if self.positions else 0]

    @property
    def routes(self) -> list[Route]:
        return [*self.hops, *(route for layout in self.layouts for route in (layout.via, layout.contents.items_via))]

    @property
    def nodes(self) -> list[Element]:
        return [*(layout.vertex for layout in self.layouts), *(step.node for route in self.routes for step in route)]

    @property
    def relationships(self) -> list[Element]:
        return [step.relationship for route in self.routes for step in route]

    @property
    def conditions(self) -> list[Condition]:
        return [condition for part in (*self.nodes, *self.relationships) for condition in part.conditions]
