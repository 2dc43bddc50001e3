"""The errors that a user can cause."""

from collections.abc import Iterable
from difflib import get_close_matches


class TspmgError(Exception):
    """Something that the user can put right. The message is one line that says what, and how."""


class TooLargeError(TspmgError):
    """The work would pass a stated limit, or the memory at hand."""


class TimeLimitError(TspmgError):
    """A search reached its time limit, so it has no answer."""


class CancelledError(TspmgError):
    """The work was stopped through `Monitor.cancel`."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return ` Did you mean "X"?` for the known names nearest to `name`, or nothing if none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    near = [f'"{by_folded[match]}"' for match in get_close_matches(name.casefold(), by_folded, n=3)]
    return f" Did you mean {' or '.join(near)}?" if near else ""
