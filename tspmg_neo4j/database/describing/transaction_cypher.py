"""How a holder keeps its transactions. A holder is the vertex itself, a node that it reaches, or a relationship."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple

from tspmg_neo4j.database.describing import expressions
from tspmg_neo4j.database.describing.expressions import ITEM, NUMBER, STRINGS, TEMPORAL, with_lists
from tspmg_neo4j.database.describing.routes import Route, pattern
from tspmg_neo4j.database.session.queries import quote
from tspmg_neo4j.reading.options import TextOptions


class Demand(NamedTuple):
    """What a property must be, in Cypher and in words."""

    name: str
    met: str
    words: str
    on_items: bool = False  # it is read from the item nodes, as `_i`, and not from the holder


@dataclass(frozen=True)
class TransactionStorage:
    """A method that takes `holder` writes Cypher about the variable of that name."""

    form: Literal["strings", "items", "text"]  # a transaction for each string, a single one, or one for each sentence
    properties: tuple[str, ...]  # that items are read from: several only in the form `items`
    separator: str = "|"
    is_separator_given: bool = False
    is_stored_form: bool = False  # the strings are as `load` writes them
    fold_case: bool | None = None
    synonyms: tuple[tuple[str, str], ...] | Path = ()
    named: bool = False  # items carry the name of their property
    bands: tuple[tuple[str, tuple[float, ...]], ...] = ()
    items_via: Route = ()
    broader: Mapping[str, Any] | Path | None = field(default=None, hash=False)  # the parents of items
    broader_via: Route = ()  # from an item node to its parents
    text_options: TextOptions | None = None  # in the form `text`
    check_input: bool = True
    time_property: str | None = None
    time_format: str | None = None
    keys_property: str | None = None  # a list parallel to the strings
    is_item: bool = False  # the holder is itself an item node, whose name is never split

    @property
    def checks_items(self) -> bool:
        """Whether to refuse items that hardly recur. Those that `load` wrote were checked when they were read."""
        return self.check_input and not (self.is_stored_form or self.named)

    def present(self, holder: str) -> str:
        """Whether a holder has anything of which to make a transaction."""
        if self.items_via:
            return f"EXISTS {{ {self.items(holder)} }}"
        tests = (f"{value} {'IS NOT NULL' if self.form == 'items' else '<> []'}" for value in self.values(holder))
        return f"({' OR '.join(tests)})"

    def items(self, holder: str) -> str:
        """A pattern in which each `_i` is an item node."""
        return pattern(holder, self.items_via, "_i")

    def cells(self, holder: str) -> list[str]:
        """What a holder has in each property, for `cells_of`."""
        if self.form != "items":
            (value,) = self.values(holder)
            return [expressions.strings(value if self.form == "strings" else f"[] + {value}")]
        values = self.values("_i" if self.items_via else holder)
        return [self._cell(holder, name, value) for name, value in zip(self.properties, values, strict=True)]

    def extras(self, holder: str) -> dict[str, str]:
        """The stored keys and the times, each as one value or a list parallel to the strings."""
        stored = {"keys": (self.keys_property, _key), "times": (self.time_property, expressions.time)}
        return {
            role: expressions.one_or_each(f"{holder}.{quote(name)}", convert)
            for role, (name, convert) in stored.items()
            if name
        }

    def demands(self, holder: str) -> Iterator[Demand]:
        """Yield all that `cells` and `extras` need of the stored values."""
        for name, value in zip(self.properties, self.values("_i" if self.items_via else holder), strict=True):
            types, words = self._expected(name)
            yield Demand(name, f"{value} IS :: {types}", words, bool(self.items_via))
        count = "1" if self.form == "items" else f"size([] + {self.values(holder)[0]})"
        for own, types, words in (
            (self.time_property, f"{ITEM} | {TEMPORAL}", "a date, a date-time or a year"),
            (self.keys_property, ITEM, "a string or a number"),
        ):
            if own:
                value = f"{holder}.{quote(own)}"
                met = f"{value} IS :: {types} OR {value} IS :: {with_lists(types)} AND size([] + {value}) = {count}"
                yield Demand(own, met, f"{words}, or a list that has one for each transaction")

    def band_names(self, name: str) -> list[str]:
        """The items of a property that has bands, from the lowest up."""
        bounds = [str(int(bound) if bound == int(bound) else bound) for bound in dict(self.bands)[name]]
        return [f"{name}<{bounds[0]}", *(f"{a}<={name}<{b}" for a, b in pairwise(bounds)), f"{name}>={bounds[-1]}"]

    def values(self, bearer: str) -> list[str]:
        return [f"{bearer}.{quote(name)}" for name in self.properties]

    def _cell(self, holder: str, name: str, value: str) -> str:
        listed = f"[{self.items(holder)} | {value}]" if self.items_via else f"[] + coalesce({value}, [])"
        bounds = dict(self.bands).get(name)
        if bounds:
            return expressions.each(listed, lambda number: expressions.band(number, bounds))
        if self.items_via or self.is_item:
            return expressions.packed(listed, self.separator, self._item_types)
        return expressions.transaction(value, self.separator, self._item_types)

    @property
    def _item_types(self) -> str:
        return f"{ITEM} | BOOLEAN" if self.named else ITEM

    def _expected(self, name: str) -> tuple[str, str]:
        if self.form == "strings":
            return STRINGS, "a list of strings, one for each transaction"
        if self.form == "text":
            return with_lists("STRING"), "a string or a list of strings"
        if name in dict(self.bands):
            types = NUMBER
            words = "a number"
        else:
            types = self._item_types
            words = "a string, a boolean or a number" if self.named else "a string or a number"
        if self.items_via:
            return types, words
        return with_lists(types), f"{words}, or a list of them"


def _key(value: str) -> str:
    return f"coalesce({expressions.name(value)}, '')"
