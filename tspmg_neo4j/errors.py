"""The errors that a user can cause."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import NamedTuple


class Option(NamedTuple):
    """An option that a message names, perhaps with a value. Each interface spells it in its own way."""

    name: str
    value: object = None

    def __str__(self) -> str:
        return self.name if self.value is None else f"{self.name}={self.literal}"

    @property
    def literal(self) -> str:
        if isinstance(self.value, str):
            return f'"{self.value}"'
        return f"{self.value:.15g}" if isinstance(self.value, float) else repr(self.value)


Words = list[str | Option]  # the parts of a message


class Private(str):
    """Words of a message that show a query or a stored value. Those who may not see them are told `instead`."""

    instead: str

    def __new__(cls, words: str, instead: str = "") -> "Private":
        private = super().__new__(cls, words)
        private.instead = instead
        return private


class TspmgError(Exception):
    """Something that the user can put right. The message is one line that says what, and how."""

    def __init__(self, *words: str | Option) -> None:
        super().__init__(*words)

    def __str__(self) -> str:
        return self.spelt(str)

    def spelt(self, spell: Callable[[Option], str]) -> str:
        """Return the message, with each option that it names written by `spell`."""
        return "".join(spell(part) if isinstance(part, Option) else part for part in self.args)

    @property
    def anonymous(self) -> "TspmgError":
        """The same fault without its `Private` words, for those who may not read the graph or its view."""
        words: Words = []
        for part in self.args:
            if isinstance(part, Option) and isinstance(part.value, Private):
                words.append(Option(part.name, part.value.instead or None))
            elif isinstance(part, Private):
                words.append(part.instead)
            else:
                words.append(part)
        return TspmgError(*words)


class TooLargeError(TspmgError):
    """The work would pass a stated limit, or the memory at hand."""


class TimeLimitError(TspmgError):
    """A search reached its time limit, so it has no answer."""


class CancelledError(TspmgError):
    """The work was stopped through `Monitor.cancel`."""


def either(*options: str | Option, joint: str = " or ") -> Words:
    """Return the words `a or b` for options, which may be given by name."""
    words: Words = []
    for option in options:
        if words:
            words.append(joint)
        words.append(Option(option) if isinstance(option, str) else option)
    return words


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return ` Did you mean "X"?` for the known names nearest to `name`, or nothing if none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    near = [f'"{by_folded[match]}"' for match in get_close_matches(name.casefold(), by_folded, n=3)]
    return f" Did you mean {' or '.join(near)}?" if near else ""


def listed(values: Iterable[object], most: int = 8) -> str:
    """Quote a user's values for a one-line message."""
    texts = [str(value) for value in values]
    shown = [repr(text if len(text) <= 60 else text[:60] + "…") for text in texts[:most]]
    if len(texts) > most:
        shown.append("…")
    return ", ".join(shown) or "nothing"
