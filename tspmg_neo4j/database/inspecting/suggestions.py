"""Finds views that would work in a database: it ranks what the schema offers, and tries the best on a small part."""

import json
from collections.abc import Iterator
from functools import cache
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np

from tspmg_neo4j.answers import Record
from tspmg_neo4j.database.describing import survey
from tspmg_neo4j.database.describing.dead_ends import Reach
from tspmg_neo4j.database.describing.from_options import label_shape
from tspmg_neo4j.database.describing.options import ViewOptions
from tspmg_neo4j.database.describing.routes import Element, ending_in, option_text, route_text
from tspmg_neo4j.database.describing.survey import Chain, Link, is_there_and_back
from tspmg_neo4j.database.describing.view_cypher import DEFAULT_PROPERTY, Layout
from tspmg_neo4j.database.projecting import transaction_arrays as values
from tspmg_neo4j.database.projecting.pages import UnreadableError, read_pages
from tspmg_neo4j.database.session.connection import Connection
from tspmg_neo4j.errors import Option, TspmgError

SUGGESTIONS = 3
ALL_DIFFERENT = 0.9  # a share of distinct values from which no pattern could be frequent
_LABELS, _FORMS, _TRIALS, _TRIED_HOLDERS = 30, 3, 40, 1_000  # the most that are considered
_REUSED = 3  # relationships for each item node, which settle that its name repeats though a trial may not show it
_SETS, _ITEM_NODES, _TEXT, _ONE_ITEM, _NUMBERS = range(5)  # how promising a source of items is, the best first


class _Form(NamedTuple):
    """A way in which the nodes of a label might hold transactions."""

    grade: int
    label: str
    options: tuple[tuple[str, str], ...]
    via: Chain = ()
    items: Link | None = None


class Advisor:
    def __init__(self, connection: Connection, nodes: dict[str, int], links: list[Link], properties: list[Record]):
        self._connection, self._nodes, self._properties = connection, nodes, properties
        self._links = [link for link in links if link.source in nodes and link.target in nodes]
        self._own_forms, self._tried = cache(self._own_forms_of), cache(self._try_form)
        self._works, self._trials = cache(self._try_chain), 0

    def suggestions(self) -> list[Record]:
        """Return the best views that pass their trial, no two of them along the same relationships."""
        found: dict[frozenset[Link], Record] = {}
        for chain, forms in sorted(self._candidates(), key=lambda candidate: self._rank(*candidate)):
            along, is_text = frozenset(link.stored for link in chain), any(form.grade == _TEXT for form in forms)
            if len(found) == SUGGESTIONS or self._trials > _TRIALS:
                break
            if along not in found and not (is_text and found):
                tried = [*filter(None, map(self._tried, forms))]
                if len(tried) == len(forms) and self._works(chain):
                    found[along] = self._suggestion(chain, tuple(form for form, _ in tried)) | {"items": tried[0][1]}
        return [*found.values()]

    def _candidates(self) -> Iterator[tuple[Chain, tuple[_Form, ...]]]:
        """Yield each hop with one form for both its ends, or with one for each."""
        for label in islice(dict.fromkeys(end for link in self._links for end in (link.source, link.target)), _LABELS):
            for chain in survey.chains(self._links, label):
                if _repeats(chain):
                    yield from ((chain, (form,)) for form in self._forms(chain))
                elif all(link.source != link.target for link in chain):
                    back = tuple(link.turned for link in reversed(chain))
                    yield from ((chain, forms) for forms in product(self._forms(chain), self._forms(back)))

    def _rank(self, chain: Chain, forms: tuple[_Form, ...]) -> tuple[Any, ...]:
        """Prefer good items, then edges among the nodes of one label, and then the most relationships."""
        is_round = chain[0].source == chain[-1].target
        return (
            max(_ITEM_NODES, *(form.grade for form in forms)),
            (not is_round, len(chain) > 1 if is_round else len(chain)),
            -sum(link.relationships for link in {link.stored for link in chain}),
            self._nodes[chain[0].source],
            -sum(link.forward for link in chain),
        )

    def _forms(self, chain: Chain) -> list[_Form]:
        """Return the best forms for the start of a hop. What lies along the hop says the most about its edges."""
        label, along = chain[0].source, {link.stored for link in chain}
        vias = [chain[:steps] for steps in range(1, len(chain))]
        vias += [(link,) for link in survey.leaving(self._links, label) if link.stored not in along]
        forms = [*self._own_forms(label)]
        for via in (via for via in vias if via[-1].target != label):
            reach = ("transactions_via", option_text(survey.route_of(via, self._links)))
            for own in self._own_forms(via[-1].target):
                is_way_back = own.items is not None and own.items.target == label
                if own.grade <= _TEXT and own.options and not is_way_back:
                    forms.append(own._replace(label=label, options=(reach, *own.options), via=via))
        for link in (link for link in survey.leaving(self._links, label) if link.forward):
            for name in self._held(f"[:{link.type}]", "items"):
                forms.append(_Form(_SETS, label, (("transactions_on", link.type), ("items_property", name))))
        # Both ends of such a hop would hold nothing but the one node that joins them.
        has_one = (
            chain[0].relationships <= self._nodes[label] and len(chain) > 1 and chain[0].target == chain[-1].source
        )
        useful = (
            form
            for form in forms
            if not (form.items and form.items.stored in along) and not (has_one and form.via == chain[:1])
        )
        return sorted(useful, key=lambda form: form.grade)[:_FORMS]

    def _own_forms_of(self, label: str) -> list[_Form]:
        owner = f"(:{label})"
        forms = [
            _Form(_SETS, label, () if name == DEFAULT_PROPERTY else (("transactions_property", name),))
            for name in sorted(self._held(owner, "transactions"), key=lambda name: name != DEFAULT_PROPERTY)
        ]
        forms += [_Form(_SETS, label, (("items_property", name),)) for name in self._held(owner, "items")]
        for link in survey.leaving(self._links, label):
            item = f"(:{link.target})"
            names = sorted(self._held(item, "key", "a name", "one item"), key=lambda name: self._name_rank(item, name))
            if names and link.target != label and (link.forward or self._nodes[link.target] < self._nodes[label]):
                via = option_text(survey.route_of((link,), self._links))
                grade = _NUMBERS if self._name_rank(item, names[0])[:2] == (True, True) else _ITEM_NODES
                grade = grade if link.forward else max(grade, _ONE_ITEM)
                forms.append(_Form(grade, label, (("items_via", via), ("items_property", names[0])), items=link))
        forms += [_Form(_TEXT, label, (("text_property", name),)) for name in self._held(owner, "text")]
        for name in self._held(owner, "one item"):
            forms.append(
                _Form(_NUMBERS if self._name_rank(owner, name)[1] else _ONE_ITEM, label, (("items_property", name),))
            )
        return forms

    def _held(self, owner: str, *kinds: str) -> list[str]:
        rows = (row for row in self._properties if row["owner"] == owner and row["holds"] in kinds)
        return [*dict.fromkeys(row["property"] for row in rows if "\\" not in row["property"])]

    def _name_rank(self, owner: str, name: str) -> tuple[bool, bool, bool]:
        """Prefer a property called name, then text to numbers, and then one that tells the nodes apart."""
        row = next(row for row in self._properties if (row["owner"], row["property"]) == (owner, name))
        return name != "name", row["type"] != "STRING", row["holds"] == "one item"

    def _layout(self, label: str, **options: str) -> Layout:
        self._trials += 1
        asked = ViewOptions.parse({"node_labels": label, "relationship_types": (), **options})
        return label_shape(self._connection, asked).layouts[0]

    def _try_form(self, form: _Form) -> tuple[_Form, list[str]] | None:
        """Read a few transactions. Return the form, with any separator that it needs, and the commonest items."""
        layout = self._layout(form.label, **dict(form.options))
        if form.grade == _TEXT:
            return form, []
        ids = Reach(layout, () if layout.on else layout.via).facts("[elementId(n)]", most=_TRIED_HOLDERS)
        try:
            pages = read_pages(layout.at_holders(), ids)
            table = values.gather(
                layout.contents, (page.cells for page in pages if page.cells), check=True
            ).transactions
        except (UnreadableError, TspmgError) as error:
            if error.__cause__ and isinstance(error, TspmgError):  # the server's fault, not the form's
                raise
            marks = [
                (word.name, str(word.value))
                for word in error.args
                if isinstance(word, Option) and word.name == "separator"
            ]
            return self._try_form(form._replace(options=(*form.options, marks[0]))) if marks else None
        is_reused = form.items and form.items.relationships >= _REUSED * self._nodes[form.items.target]
        if len(table.items) < 2 or (len(table.items) > ALL_DIFFERENT * len(table.members) and not is_reused):
            return None
        return form, table.items.take(np.argsort(-np.bincount(table.members), kind="stable")[:5]).to_pylist()

    def _try_chain(self, chain: Chain) -> bool:
        route = ending_in(survey.route_of(chain, self._links), Element((chain[-1].target,)))
        return survey.works(self._layout(chain[0].source), route, chain[0].relationships)

    def _suggestion(self, chain: Chain, forms: tuple[_Form, ...]) -> Record:
        hop = route_text(survey.route_of(chain, self._links, to_vertex=True))
        options: Record
        if len(forms) == 1:
            edges = {"edge_pattern": hop} if len(chain) > 1 else {"relationship_types": chain[0].type}
            method, options = "view", {"node_labels": forms[0].label, **edges, **dict(forms[0].options)}
        else:
            names = [form.label.lower() if form.label.isidentifier() else "node" for form in forms]
            names = ["first", "second"] if names[0] == names[1] else names
            start, end = (Element((form.label,), (), name).text for form, name in zip(forms, names, strict=True))
            positions = {name: dict(form.options) for form, name in zip(forms, names, strict=True)}
            method, options = "path_view", {"path": f"({start}){hop}({end})", "positions": positions}
        arguments = ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in options.items())
        return {"method": method, "options": options, "python": f"db.{method}({arguments})"}


def _repeats(chain: Chain) -> bool:
    """Whether a hop is one for `Database.view`, whose two ends are alike."""
    return is_there_and_back(chain) or (len(chain) == 1 and chain[0].source == chain[0].target and chain[0].forward)
