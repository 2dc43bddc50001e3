"""Adds to a refusal the options that would help."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from tspmg_neo4j.counting.counters import NotCountableError
from tspmg_neo4j.errors import Option, TimeLimitError, TooLargeError, Words, either
from tspmg_neo4j.options.mining import MineOptions
from tspmg_neo4j.search.ranking import CrowdedError, TooManyRowsError


@dataclass(frozen=True)
class Remedies:
    """What can be done about a question that is too large."""

    options: MineOptions
    offered: Collection[str]  # the options that the function has. No other is named
    fixed_length: bool  # the graph has named positions

    @contextmanager
    def added(self) -> Iterator[None]:
        """Give each refusal that comes within the block its remedy."""
        try:
            yield
        except NotCountableError as refusal:
            words: Words = [*refusal.args, " Use a smaller length"]
            if "method" in self.offered:
                words += [", or ", Option("method", "sample")]
            raise TooLargeError(*words, ".") from None
        except TooManyRowsError as refusal:
            cures = [name for name in ("k", "max_items", "closed") if name in self.offered]
            raise TooLargeError(*refusal.args, " Raise it, or set ", *either(*cures), ".") from None
        except CrowdedError as refusal:
            raise TooLargeError(*refusal.args, *self.to_try()) from None
        except MemoryError:
            raise TooLargeError("The search ran out of memory.", *self.to_try()) from None
        except TimeLimitError as refusal:
            raise TimeLimitError(*refusal.args, *self.to_try(longer=True)) from None

    def to_try(self, longer: bool = False) -> Words:
        """Return a sentence that lists the ways to a smaller search, and perhaps a `longer` time limit."""
        cures: list[tuple[str, Option]] = []
        if self.options.max_items != 1:
            cures.append(("", Option("max_items", 1)))
        cures.append(("a higher ", Option("min_frequency")))
        cures.append(("a higher ", Option("above")))
        if not self.fixed_length:
            cures.append(("a smaller ", Option("length")))
        if longer:
            cures.append(("a longer ", Option("time_limit")))
        words: Words = []
        for change, option in cures:
            if option.name in self.offered:
                words += [", or " if words else " Try ", change, option]
        return [*words, "."] if words else []
