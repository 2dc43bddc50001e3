"""What a search is asked for: the item constraints, in item ids, and which patterns are rows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j import limits
from tspmg_neo4j.counting.index import Itemset
from tspmg_neo4j.errors import Option, TooLargeError, either
from tspmg_neo4j.graph.columns import as_names
from tspmg_neo4j.options.mining import PatternOptions
from tspmg_neo4j.runtime.arrays import Mask
from tspmg_neo4j.search.hierarchy import FLAT, Hierarchy

Template = tuple[Itemset, ...]  # position → the items that it must hold


def item_ids(names: Iterable[str], items: pa.Array) -> list[int]:
    """Return the id of each name, or -1 if it is not among `items`, as typed or as readers would write it."""
    wanted = pa.array(list(names), items.type)
    if not len(wanted):
        return []
    ids = pc.index_in(wanted, value_set=items)
    if ids.null_count:
        ids = pc.coalesce(ids, pc.index_in(as_names(wanted), value_set=items))
    return ids.fill_null(-1).to_pylist()


@dataclass(frozen=True, eq=False)
class Constraints:
    """A pattern meets them if it contains one of `templates` and keeps within the others."""

    templates: list[Template]
    permitted: Mask  # [position, item]
    max_items: int
    distinct: bool
    hierarchy: Hierarchy = FLAT  # no itemset holds related items, and if `distinct`, no pattern does

    @classmethod
    def of(cls, question: PatternOptions, items: pa.Array) -> "Constraints":
        """Translate a question. A required item that is not among `items` leaves no template."""
        first, last, included, excluded = (
            item_ids(names, items)
            for names in (question.starts_with, question.ends_with, question.include_items, question.exclude_items)
        )
        permitted = np.ones((question.length + 1, len(items)), bool)
        permitted[:, [item for item in excluded if item >= 0]] = False
        rules = cls([], permitted, question.max_items or limits.MAX_TRANSACTION_ITEMS, question.distinct_items)
        if -1 in (*first, *last, *included):
            return rules
        blank: Template = ((),) * (question.length + 1)
        templates = [_with(_with(blank, 0, first), question.length, last)]
        for item in sorted(set(included) - {*first, *last}):
            placed = (_with(template, at, [item]) for template in templates for at in range(question.length + 1))
            templates = list(filter(rules._admits, placed))
            if len(templates) > limits.MAX_PLACEMENTS:
                raise TooLargeError(
                    Option("include_items"),
                    f" can be placed in more than {limits.MAX_PLACEMENTS:,} ways at this length."
                    " Name fewer, or fix some with ",
                    *either("starts_with", "ends_with"),
                    ".",
                )
        return replace(rules, templates=list(filter(rules._admits, templates)))

    def under(self, hierarchy: Hierarchy) -> "Constraints":
        """Return the same constraints for items that have ancestors."""
        rules = replace(self, hierarchy=hierarchy)
        return replace(rules, templates=list(filter(rules._admits, self.templates)))

    def met_by(self, pattern: Template) -> bool:
        """Tell whether a pattern of permitted items meets them."""
        held = [set(itemset) for itemset in pattern]
        contains_one = any(all(map(set.issuperset, held, template)) for template in self.templates)
        return contains_one and self._admits(pattern)

    def _admits(self, template: Template) -> bool:
        if max(map(len, template)) > self.max_items:
            return False
        if self.distinct:
            return self.hierarchy.unrelated([item for itemset in template for item in itemset])
        return all(map(self.hierarchy.unrelated, template))

    def first_items(self, template: Template, position: int) -> Mask:
        """Return the items that may join the template's at a position. Its own first item stands for adding none."""
        required = template[position]
        allowed = self.permitted[position] & (len(required) < self.max_items)
        taken = [item for itemset in template for item in itemset] if self.distinct else required
        allowed[self.hierarchy.relatives(taken)] = False
        allowed[list(required[:1])] = True
        return allowed


def joined(itemset: Itemset, items: Iterable[int]) -> Itemset:
    return tuple(sorted({*itemset, *items}))


def _with(template: Template, position: int, items: Iterable[int]) -> Template:
    return (*template[:position], joined(template[position], items), *template[position + 1 :])


@dataclass(frozen=True)
class Goal:
    """How far patterns grow, and which of them are offered as rows."""

    max_items: int
    closed: bool = False
    maximal: bool = False
    closures: bool = False  # an itemset takes at once the items that always come with it
    beam: int | None = None  # if set, only so many prefixes or patterns are followed at each step
    hierarchy: Hierarchy = FLAT

    @property
    def condensed(self) -> bool:
        """Whether a pattern is a row only once the larger ones have been seen."""
        return self.closed or self.maximal
