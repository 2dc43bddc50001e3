"""How a view is stored, as fragments of Cypher: its vertices, its edges and its transactions."""

import hashlib
import re
from dataclasses import dataclass

from tspmg_neo4j.database import expressions
from tspmg_neo4j.database.connection import Connection
from tspmg_neo4j.database.expressions import ITEM, STRINGS
from tspmg_neo4j.database.queries import OWN_LABELS, quote, template
from tspmg_neo4j.database.view_options import ViewOptions

DEFAULT_PROPERTY = "transactions"
TABLE_PROPERTY = re.compile(r"tspmg_[0-9a-f]{12}_\w+")  # all that `clean` removes from a user's nodes
NOT_OURS = f"!({'|'.join(OWN_LABELS)})"

_ARROWS = {"NATURAL": "-[{}]->", "REVERSE": "<-[{}]-", "UNDIRECTED": "-[{}]-"}


@dataclass(frozen=True)
class Layout:
    """The fragments of one view. A method that takes `node` writes Cypher about the variable of that name."""

    connection: Connection
    options: ViewOptions
    keys: dict[str, str]  # label → the property that names its vertices
    shares_labels: bool = True  # some node of the package's own has been given one of the view's labels

    def query(self, path: str, /, **fragments: str | int) -> str:
        """Fill a template, which may use `labels` and `edge`, and about `n` `key`, `size` and `transactions`."""
        ours = {"key": self.key("n"), "size": self.size("n"), "transactions": self.transactions("n")}
        return template(path, **{"labels": self.labels, "edge": self.edge(), **ours, **fragments})

    @property
    def labels(self) -> str:
        """The label expression of a vertex: `(n:{labels})`. Such a node may still lack transactions."""
        any_of = f"({'|'.join(map(quote, self.options.node_labels))})"
        return f"{any_of}&{NOT_OURS}" if self.shares_labels else any_of  # each label costs a look at every edge

    @property
    def description(self) -> str:
        """The view in words, for a report."""
        return f"{' or '.join(self.options.node_labels)} nodes joined by {' or '.join(self.options.relationship_types)}"

    def edge(self, hops: str = "", orientation: str | None = None) -> str:
        """The arrow between two nodes: `(n){edge}(m)`. It matches loops and repeats too. `hops` is like `*0..3`."""
        types = "|".join(map(quote, self.options.relationship_types))
        return _ARROWS[orientation or self.options.orientation].format(f":{types}{hops}")

    def key(self, node: str) -> str:
        """Text that tells a vertex from all others, and stays with it when element ids are reused, if it has a key."""
        if not self.keys:
            return f"elementId({node})"
        values = {label: f"toStringOrNull({node}.{quote(key)})" for label, key in self.keys.items()}
        if len(self.options.node_labels) == 1:
            return f"coalesce({values[self.options.node_labels[0]]}, elementId({node}))"
        # A key is unique within its label only, so it is given the label's number.
        cases = (
            f"WHEN {node}:{quote(label)} THEN '{at}/' + {value}" for at, (label, value) in enumerate(values.items())
        )
        return f"coalesce(CASE {' '.join(cases)} END, elementId({node}))"

    def bare(self, key: str) -> str:
        """A value of `key` as the user knows it."""
        return key if len(self.options.node_labels) == 1 else key.split("/", 1)[-1]

    def transactions(self, node: str) -> str:
        """The list of a vertex's transactions, for `values.decode`. A value of the wrong type is there as `false`."""
        options, value = self.options, self.value(node)
        if self.is_plain:
            return f"CASE WHEN {value} IS :: {STRINGS} THEN coalesce({value}, []) ELSE [false] END"
        if self.is_text:  # not transactions yet, but the texts to make them from
            texts = f"CASE WHEN {value} IS :: STRING | {STRINGS} THEN [] + coalesce({value}, []) ELSE [false] END"
            holders = self._holders(node)
            return f"COLLECT {{ MATCH {holders} UNWIND {texts} AS _text RETURN _text }}" if holders else texts
        if options.items_via:
            items = f"[{self._items('_t' if options.transactions_via else node)} | {value}]"
            one = f"[_items IN [{items}] | {expressions.packed('_items', options.separator)}][0]"
        else:
            one = expressions.transaction(value, options.separator)
        if holders := self._holders(node):
            return f"[{holders} | {one}]"
        return f"CASE WHEN {self.has_transactions(node)} THEN [{one}] ELSE [] END"

    def size(self, node: str) -> str:
        """The number of a vertex's transactions, which may be 0."""
        if self.is_plain:
            return f"size({self.transactions(node)})"
        if holders := self._holders(node):
            return f"COUNT {{ {holders} }}"
        return f"CASE WHEN {self.has_transactions(node)} THEN 1 ELSE 0 END"

    def has_transactions(self, node: str) -> str:
        """Whether a node with the right label belongs to the graph."""
        if self.is_plain:
            return f"{self.size(node)} > 0"
        pattern = self._holders(node) or (self.options.items_via and self._items(node))
        return f"EXISTS {{ {pattern} }}" if pattern else f"{self.value(node)} IS NOT NULL"

    def table_property(self, suffix: str) -> str:
        """The unquoted name of a property that belongs to this view alone, and that `clean` removes."""
        options = self.options
        shape = (sorted({*options.node_labels}), sorted({*options.relationship_types}), options.orientation)
        digest = hashlib.sha256(repr((shape, self.size("n"))).encode()).hexdigest()
        return f"tspmg_{digest[:12]}_{suffix}"

    @property
    def is_text(self) -> bool:
        return bool(self.options.text_property)

    @property
    def is_plain(self) -> bool:
        """Whether each vertex has a list with one string per transaction."""
        return not (self.options.items_property or self.is_text)

    @property
    def property_name(self) -> str:
        """The one property that items are read from."""
        options = self.options
        return options.items_property or self.options.text_property or options.transactions_property or DEFAULT_PROPERTY

    @property
    def expected_type(self) -> tuple[str, str]:
        """The type that this property must have, in Cypher and in words."""
        if self.is_plain:
            return STRINGS, "a list of strings, one for each transaction"
        if self.is_text:
            return f"STRING | {STRINGS}", "a string or a list of strings"
        if self.options.items_via:
            return ITEM, "a string or a number"
        return f"{ITEM} | {STRINGS} | LIST<INTEGER> | LIST<FLOAT>", "a string, a number or a list of them"

    def value(self, node: str) -> str:
        """That property, on the variable that has it in `reach`."""
        return f"{self.bearer(node)}.{quote(self.property_name)}"

    def bearer(self, node: str) -> str:
        """The variable in `reach` that has the property."""
        return "_i" if self.options.items_via else "_t" if self._holders(node) else node

    def reach(self, node: str) -> str:
        """A pattern from a vertex to everything that holds its items."""
        holders = self._holders(node)
        if not self.options.items_via:
            return holders or f"({node})"
        return f"{holders}, {self._items('_t')}" if holders else self._items(node)

    def _holders(self, node: str) -> str:
        """A pattern in which each `_t` is one transaction, or nothing if the vertex holds them itself."""
        if via := self.options.transactions_via:
            return f"({node})-[:{quote(via)}]->(_t:{NOT_OURS})"
        return f"({node})-[_t:{quote(on)}]->()" if (on := self.options.transactions_on) else ""

    def _items(self, holder: str) -> str:
        return f"({holder})-[:{quote(self.options.items_via or '')}]->(_i:{NOT_OURS})"
