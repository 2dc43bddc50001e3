"""Finds views that work in a database: it ranks what the schema offers, and runs the best on a small part."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product
from typing import Any, NamedTuple

from tspmg_neo4j.answers import Record
from tspmg_neo4j.database.describing import survey
from tspmg_neo4j.database.describing.from_options import label_definition, path_definition
from tspmg_neo4j.database.describing.options import PathOptions, ViewOptions
from tspmg_neo4j.database.describing.routes import Element, ending_in, route_text
from tspmg_neo4j.database.describing.survey import Chain, Link, is_there_and_back
from tspmg_neo4j.database.inspecting import trials
from tspmg_neo4j.database.inspecting.forms import Form, Forms, Grade
from tspmg_neo4j.database.session.connection import Connection
from tspmg_neo4j.errors import Option

SUGGESTIONS = 3
ALL_DIFFERENT = 0.9  # a share of distinct values from which no pattern could be frequent
_LABELS = 30  # the most that a hop may start from
_TRIALS = 16  # for each grade of items, so that many failures with good ones leave a chance to the others


class _Candidate(NamedTuple):
    chain: Chain
    forms: tuple[Form, ...]  # one for both ends of the hop, or one for each

    @property
    def grade(self) -> Grade:
        """Sets and item nodes are equally good."""
        return max(Grade.ITEM_NODES, *(form.grade for form in self.forms))


class Advisor:
    def __init__(self, connection: Connection, nodes: dict[str, int], links: list[Link], properties: list[Record]):
        self._connection = connection
        self._nodes = nodes
        self._links = [link for link in links if link.source in nodes and link.target in nodes]
        self._forms = Forms(nodes, self._links, properties)
        self._tried: dict[Form, Form | None] = {}  # a form → that with which it works, if any

    def suggestions(self) -> list[Record]:
        """Return the best views that pass their trial, no two of them along the same relationships."""
        found: dict[frozenset[Link], Record] = {}
        spent: Counter[Grade] = Counter()
        for candidate in sorted(self._candidates(), key=self._rank):
            along = frozenset(link.stored for link in candidate.chain)
            has_text = any(form.grade == Grade.TEXT for form in candidate.forms)
            has_failed = any(self._tried.get(form, form) is None for form in candidate.forms)
            if along in found or (has_text and found) or has_failed or spent[candidate.grade] == _TRIALS:
                continue
            spent[candidate.grade] += 1
            with suppress(trials.RefusedError):
                if suggestion := self._try(candidate):
                    found[along] = suggestion
            if len(found) == SUGGESTIONS:
                break
        return [*found.values()]

    def _chains(self) -> list[Chain]:
        """Return the hops to consider. A link within a label is one, however many larger ones the label has."""
        labels = dict.fromkeys(end for link in self._links for end in (link.source, link.target))
        chains = [chain for label in islice(labels, _LABELS) for chain in survey.chains(self._links, label)]
        chains += [(link,) for link in self._links if link.source == link.target]
        return [*dict.fromkeys(chains)]

    def _candidates(self) -> Iterator[_Candidate]:
        for chain in self._chains():
            if _repeats(chain):
                for form in self._forms.at_start(chain):
                    yield _Candidate(chain, (form,))
            elif all(link.source != link.target for link in chain):
                back = tuple(link.turned for link in reversed(chain))
                for forms in product(self._forms.at_start(chain), self._forms.at_start(back)):
                    yield _Candidate(chain, forms)

    def _rank(self, candidate: _Candidate) -> tuple[Any, ...]:
        """Prefer good items, then edges among the nodes of one label, and then the most relationships."""
        chain = candidate.chain
        is_round = chain[0].source == chain[-1].target
        return (
            candidate.grade,
            not is_round,
            min(len(chain), 2) if is_round else len(chain),
            -sum(link.relationships for link in {link.stored for link in chain}),
            self._nodes[chain[0].source],
            -sum(link.forward for link in chain),
        )

    def _try(self, candidate: _Candidate) -> Record | None:
        """Return a candidate as a suggestion, if it runs and has a path with items at both ends."""
        chain = candidate.chain
        forms = []
        for form in candidate.forms:
            if form not in self._tried:
                self._tried[form] = self._working(form)
            working = self._tried[form]
            if working is None:
                return None
            forms.append(working)
        if len(forms) == 1:
            method = "view"
            options = self._view_options(chain, forms[0])
            definition = label_definition(self._connection, ViewOptions.parse(options))
        else:
            method = "path_view"
            options = self._path_options(chain, forms)
            definition = path_definition(self._connection, PathOptions.parse(options))
        hop = ending_in(survey.route_of(chain, self._links), Element((chain[-1].target,)))
        if len(chain) > 1 and not survey.works(definition.at(0), hop, chain[0].relationships):
            return None
        items = trials.items_on_paths(definition, hop)
        if not items:
            return None
        arguments = ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in options.items())
        return {"method": method, "options": options, "python": f"db.{method}({arguments})", "items": items}

    def _working(self, form: Form) -> Form | None:
        """Return a form whose items repeat, with any separator that it needs. Text shows its items only in a view."""
        if form.grade == Grade.TEXT:
            return form
        options = ViewOptions.parse({"node_labels": form.label, "relationship_types": (), **dict(form.options)})
        try:
            table = trials.some_transactions(label_definition(self._connection, options).at(0))
        except trials.RefusedError as refused:
            for word in refused.refusal.args:
                if isinstance(word, Option) and word.name == "separator":
                    return self._working(form._replace(options=(*form.options, ("separator", str(word.value)))))
            return None
        is_reused = form.items is not None and self._forms.is_reused(form.items)
        repeat = is_reused or len(table.items) <= ALL_DIFFERENT * len(table.members)
        return form if len(table.items) >= 2 and repeat else None

    def _view_options(self, chain: Chain, form: Form) -> Record:
        edges = {"edge_pattern": self._hop_text(chain)} if len(chain) > 1 else {"relationship_types": chain[0].type}
        return {"node_labels": form.label, **edges, **self._forms.options_of(form)}

    def _path_options(self, chain: Chain, forms: list[Form]) -> Record:
        names = [form.label.lower() if form.label.isidentifier() else "node" for form in forms]
        if names[0] == names[1]:
            names = ["first", "second"]
        ends = dict(zip(names, forms, strict=True))
        start, end = (Element((form.label,), (), name).text for name, form in ends.items())
        return {
            "path": f"({start}){self._hop_text(chain)}({end})",
            "positions": {name: self._forms.options_of(form) for name, form in ends.items()},
        }

    def _hop_text(self, chain: Chain) -> str:
        return route_text(survey.route_of(chain, self._links, to_vertex=True))


def _repeats(chain: Chain) -> bool:
    """Whether a hop is one for `Database.view`, whose two ends are alike."""
    return is_there_and_back(chain) or (len(chain) == 1 and chain[0].source == chain[0].target and chain[0].forward)
