"""The ways in which the nodes of a label might hold transactions, as far as the schema tells."""

import re
from enum import IntEnum
from typing import NamedTuple

from tspmg_neo4j.answers import Record
from tspmg_neo4j.database.describing import survey
from tspmg_neo4j.database.describing.routes import option_text
from tspmg_neo4j.database.describing.survey import Chain, Link
from tspmg_neo4j.database.describing.view_cypher import DEFAULT_PROPERTY

_BEST_FORMS = 3  # that are considered for one end of a hop, beside the best of each other grade
_REUSED = 3  # relationships for each item node, which settle that its name repeats though a trial may not show it
_WHEN_IT_HAPPENED = re.compile(r"creat|publish|posted|placed|^(date|time|datetime|timestamp)$", re.IGNORECASE)


class Grade(IntEnum):
    """How promising a source of items is, the best first."""

    SETS = 0
    ITEM_NODES = 1
    TEXT = 2
    ONE_ITEM = 3
    NUMBERS = 4


class Form(NamedTuple):
    grade: Grade
    label: str
    options: tuple[tuple[str, str], ...]
    holder: str  # what has the transactions, as (:Label) or [:TYPE]
    via: Chain = ()
    items: Link | None = None


class Forms:
    """Reads the forms from the counts of `nodes` by label, the `links` between them, and the listed `properties`."""

    def __init__(self, nodes: dict[str, int], links: list[Link], properties: list[Record]) -> None:
        self._nodes = nodes
        self._links = links
        self._properties = properties
        self._own: dict[str, list[Form]] = {}

    def at_start(self, chain: Chain) -> list[Form]:
        """Return the best forms for the start of a hop."""
        label = chain[0].source
        forms = [*self._own_forms(label), *self._reached_forms(chain), *self._relationship_forms(label)]
        useful = sorted((form for form in forms if not self._restates(form, chain)), key=lambda form: form.grade)
        best = useful[:_BEST_FORMS]
        for form in useful:
            if form.grade > best[-1].grade:
                best.append(form)
        return best

    def options_of(self, form: Form) -> dict[str, str]:
        """Return a form's options, with the time of its transactions if a property's name says that it is that."""
        options = dict(form.options)
        times = [name for name in self._held(form.holder, "a time") if _WHEN_IT_HAPPENED.search(name)]
        if times and options:  # with no options, the times are those that `load` has stored
            options["time_property"] = times[0]
        return options

    def is_reused(self, link: Link) -> bool:
        return link.relationships >= _REUSED * self._nodes[link.target]

    def _restates(self, form: Form, chain: Chain) -> bool:
        """Whether both ends of a hop would hold nothing but the node that joins them."""
        if form.items and form.items.stored in {link.stored for link in chain}:
            return True
        first = chain[0]
        has_one = first.relationships <= self._nodes[first.source]
        return has_one and len(chain) > 1 and first.target == chain[-1].source and form.via == (first,)

    def _reached_forms(self, chain: Chain) -> list[Form]:
        """Return forms whose transactions are other nodes. What lies along the hop says the most about its edges."""
        label = chain[0].source
        along = {link.stored for link in chain}
        vias = [chain[:steps] for steps in range(1, len(chain))]
        vias += [(link,) for link in survey.leaving(self._links, label) if link.stored not in along]
        forms = []
        for via in vias:
            if via[-1].target == label:
                continue
            reach = ("transactions_via", option_text(survey.route_of(via, self._links)))
            for own in self._own_forms(via[-1].target):
                is_way_back = own.items is not None and own.items.target == label
                if own.grade <= Grade.TEXT and own.options and not is_way_back:
                    forms.append(own._replace(label=label, options=(reach, *own.options), via=via))
        return forms

    def _relationship_forms(self, label: str) -> list[Form]:
        return [
            Form(Grade.SETS, label, (("transactions_on", link.type), ("items_property", name)), f"[:{link.type}]")
            for link in survey.leaving(self._links, label)
            if link.forward
            for name in self._held(f"[:{link.type}]", "items")
        ]

    def _own_forms(self, label: str) -> list[Form]:
        if label not in self._own:
            self._own[label] = [*self._property_forms(label), *self._item_node_forms(label)]
            self._own[label].sort(key=lambda form: (form.grade, form.items is None))
        return self._own[label]

    def _property_forms(self, label: str) -> list[Form]:
        owner = f"(:{label})"
        forms = []
        for name in sorted(self._held(owner, "transactions"), key=lambda name: name != DEFAULT_PROPERTY):
            options = () if name == DEFAULT_PROPERTY else (("transactions_property", name),)
            forms.append(Form(Grade.SETS, label, options, owner))
        for name in self._held(owner, "items"):
            forms.append(Form(Grade.SETS, label, (("items_property", name),), owner))
        for name in self._held(owner, "text"):
            forms.append(Form(Grade.TEXT, label, (("text_property", name),), owner))
        for name in self._held(owner, "one item"):
            grade = Grade.ONE_ITEM if self._property(owner, name)["type"] == "STRING" else Grade.NUMBERS
            forms.append(Form(grade, label, (("items_property", name),), owner))
        return forms

    def _item_node_forms(self, label: str) -> list[Form]:
        """Return forms whose items are nodes, those that many share first. Comments may well outnumber tags."""
        ways = [way for link in self._links for way in (link, link.turned) if way.source == label != way.target]
        forms = []
        for link in sorted(ways, key=lambda link: not self.is_reused(link)):
            name = self._item_name(link.target)
            if name is None or not (link.forward or self._nodes[link.target] < self._nodes[label]):
                continue
            if name != "name" and self._property(f"(:{link.target})", name)["type"] != "STRING":
                grade = Grade.NUMBERS
            elif link.forward:
                grade = Grade.ITEM_NODES
            else:
                grade = Grade.ONE_ITEM
            options = (("items_via", option_text(survey.route_of((link,), self._links))), ("items_property", name))
            forms.append(Form(grade, label, options, f"(:{label})", items=link))
        return forms

    def _item_name(self, label: str) -> str | None:
        """Prefer a property called name, then text to numbers, and then one that tells the nodes apart."""
        owner = f"(:{label})"

        def rank(name: str) -> tuple[bool, bool, bool]:
            row = self._property(owner, name)
            return name != "name", row["type"] != "STRING", row["holds"] == "one item"

        return min(self._held(owner, "key", "a name", "one item"), key=rank, default=None)

    def _held(self, owner: str, *kinds: str) -> list[str]:
        rows = (row for row in self._properties if row["owner"] == owner and row["holds"] in kinds)
        return [*dict.fromkeys(row["property"] for row in rows if "\\" not in row["property"])]

    def _property(self, owner: str, name: str) -> Record:
        return next(row for row in self._properties if (row["owner"], row["property"]) == (owner, name))
