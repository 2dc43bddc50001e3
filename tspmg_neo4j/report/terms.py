"""The user's own words for a graph, as in "papers on X cite papers on Y"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tspmg_neo4j.answers import Answer, Origin, Pattern
from tspmg_neo4j.report.wording import visible

_IRREGULAR = {"person": "people", "child": "children", "man": "men", "woman": "women"}
_DOCUMENTS = {"papers", "articles", "publications", "documents", "posts", "questions", "patents", "pages", "books"}
_NO_NOUNS = {"first", "second", "third", "start", "end", "source", "target"}  # as names of positions
_IN_PLURAL = {"has": "have", "is": "are", "was": "were", "does": "do", "goes": "go"}
_NOUNS_IN_S = {"friends", "colleagues", "neighbors", "neighbours", "partners"}
_ONE_TYPE = re.compile(r"(<?)-\[:`?(\w+)`?\]-(>?)")
_PLAIN_VERB = "link to"


@dataclass(frozen=True)
class Terms:
    """Nouns and verbs in the plural. The last of each serves all later positions or hops."""

    nouns: tuple[str, ...] = ("nodes",)
    verbs: tuple[str, ...] = (_PLAIN_VERB,)
    prepositions: tuple[str, ...] = ("with",)  # between a noun and its items

    @classmethod
    def of(
        cls,
        origin: Origin,
        positions: Sequence[str],
        *,
        noun: Sequence[str] = (),
        verb: Sequence[str] = (),
        preposition: Sequence[str] = (),
    ) -> "Terms":
        """Take the words that are given, and make the others from a view's labels and types."""
        nouns = _several(noun) or _nouns(origin.labels, positions)
        verbs = _several(verb) or tuple(map(_verb, origin.relationships)) or cls.verbs
        prepositions = _several(preposition) or tuple("on" if one in _DOCUMENTS else "with" for one in nouns)
        return cls(*(tuple(map(visible, words)) for words in (nouns, verbs, prepositions)))

    @classmethod
    def of_result(cls, result: Answer, **words: Sequence[str]) -> "Terms":
        origin = result.origins[-1] if result.origins else Origin()
        return cls.of(origin, result.positions, **words)

    def noun(self, position: int = 0) -> str:
        return _at(self.nouns, position)

    @property
    def everyone(self) -> str:
        """Name the nodes at either end of the first hop."""
        return " and ".join(dict.fromkeys(self.nouns[:2]))

    def verb(self, hop: int = 0) -> str:
        return _at(self.verbs, hop)

    def lead_in(self, position: int) -> str:
        """Write the words before a position's items: `papers on`, `cite papers on`, `that cite papers on`."""
        return f"{self._link(position)}{self.noun(position)} {_at(self.prepositions, position)}"

    def holders(self, position: int, itemset: Sequence[str]) -> str:
        """Write `papers on “a” and “b”`."""
        if not itemset:
            return f"any {self.noun(position)}"
        items = " and ".join(f"“{visible(item)}”" for item in itemset)
        return f"{self.noun(position)} {_at(self.prepositions, position)} {items}"

    def hop(self, pattern: Pattern, hop: int) -> str:
        """Write `papers on “a” cite papers on “b”` for one hop of a pattern."""
        return f"{self.holders(hop, pattern[hop])} {self.verb(hop)} {self.holders(hop + 1, pattern[hop + 1])}"

    def question(self, pattern: Pattern, blank: int) -> str:
        """Write `papers on “a” cite papers on what`, for the hop between a blank and the itemset beside it."""
        if any(pattern[:blank]):
            unknown = f"{self.noun(blank)} {_at(self.prepositions, blank)} what"
            return f"{self.holders(blank - 1, pattern[blank - 1])} {self.verb(blank - 1)} {unknown}"
        return f"which {self.noun(blank)} {self.verb(blank)} {self.holders(blank + 1, pattern[blank + 1])}"

    def clause(self, pattern: Pattern) -> str:
        """Write `papers on “a” cite papers on “b” that cite papers on “c”`."""
        parts = [self._link(position) + self.holders(position, itemset) for position, itemset in enumerate(pattern)]
        return " ".join(parts)

    def _link(self, position: int) -> str:
        if position == 0:
            return ""
        verb = self.verb(position - 1)
        return f"{verb} " if position == 1 else f"that {verb} "


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _several(words: Sequence[str]) -> tuple[str, ...]:
    return (words,) if isinstance(words, str) else tuple(words)


def _at(words: tuple[str, ...], place: int) -> str:
    return words[min(place, len(words) - 1)]


def _nouns(labels: Sequence[str], positions: Sequence[str]) -> tuple[str, ...]:
    """A position's name says more than its label, as `helper` does beside `User`, unless it is a mere variable."""
    from_labels = tuple(" and ".join(map(_plural, label.split("|"))) or "nodes" for label in labels) or Terms.nouns
    nouns = []
    for place, name in enumerate(positions):
        is_noun = len(name) > 2 and name not in _NO_NOUNS and not name.endswith(("ing", "ed", *"0123456789"))
        nouns.append(_plural(name) if is_noun else _at(from_labels, place))
    return tuple(nouns) or from_labels


def _words(name: str) -> list[str]:
    """Split `BlogPost` or `REPLIED_TO` into words in lower case."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name.strip("`")).lower().split()


def _plural(name: str) -> str:
    words = _words(name)
    if not words:
        return ""
    last = words.pop()
    if last in _IRREGULAR:
        last = _IRREGULAR[last]
    elif re.search(r"[^aeiou]y$", last):
        last = last[:-1] + "ies"
    elif last.endswith(("ss", "us", "x", "ch", "sh")):
        last += "es"
    elif re.search(r"[a-rt-z]$", last):
        last += "s"
    return " ".join([*words, last])


def _verb(relationship: str) -> str:
    """Make `cite` of `-[:CITES]->`. What does not read as a verb from left to right gets a plain one."""
    parts = _ONE_TYPE.fullmatch(relationship)
    if not parts or parts[1] or not _words(parts[2]):
        return _PLAIN_VERB
    first, *rest = _words(parts[2])
    if first in _IN_PLURAL:
        verb = [_IN_PLURAL[first], *rest]
    elif first in _NOUNS_IN_S:
        verb = ["are", first, *(rest or ["with"])]
    elif first.endswith("ed"):
        is_state = rest == ["by"] or first in ("connected", "linked", "related", "married", "located", "based")
        verb = ["are", first, *(rest or ["to"])] if is_state else [first, *rest]
    elif re.search(r"[^aeiou]ies$", first):
        verb = [first[:-3] + "y", *rest]
    elif first.endswith(("sses", "xes", "ches", "shes")):
        verb = [first[:-2], *rest]
    elif first.endswith("s") and not first.endswith(("ss", "us")):
        verb = [first[:-1], *rest]
    else:
        return _PLAIN_VERB
    return _PLAIN_VERB if verb == ["link"] else " ".join(verb)
