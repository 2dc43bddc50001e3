"""The graphs that a worker has read lately, with their answers, for jobs that accept a read of some age."""

import pickle
import time
from dataclasses import dataclass, field
from typing import Any

from tspmg_neo4j.reading.graph import Graph
from tspmg_neo4j.result import Result
from tspmg_neo4j.runtime import memory

_SHARE_OF_MEMORY = 0.25  # the most that is kept, of what is free when the worker starts


@dataclass(frozen=True)
class Read:
    """One reading of a view."""

    graph: Graph
    key_properties: set[str]  # those that name its vertices
    started: float  # by the wall clock, which runs on while a machine is suspended
    _answers: dict[str, bytes] = field(default_factory=dict)  # pickled, so their size is known. The latest is last

    def answer_to(self, question: str) -> Result | None:
        if question not in self._answers:
            return None
        self._answers[question] = self._answers.pop(question)
        return pickle.loads(self._answers[question])

    def keep_answer(self, question: str, result: Result) -> None:
        self._answers[question] = pickle.dumps(result)

    def trim_answers(self, room: float) -> float:
        """Keep the latest answers that fit into so many bytes, and return the room that is left."""
        for question, answer in reversed(list(self._answers.items())):
            size = len(question) + len(answer)
            if size > room:
                del self._answers[question]
            else:
                room -= size
        return room


class Reads:
    """Keeps the latest read of each view, and forgets those that were used longest ago."""

    def __init__(self, most_bytes: float) -> None:
        self._most_bytes = min(most_bytes, _SHARE_OF_MEMORY * memory.available_bytes())
        self._kept: dict[str, Read] = {}  # the latest is last

    def recent(self, view: str, max_age: float) -> Read | None:
        """Return the kept read of a view, if it began less than `max_age` seconds ago."""
        read = self._kept.get(view)
        if read is None or not 0 <= time.time() - read.started < max_age:
            return None
        self.keep(view, read)
        return read

    def keep(self, view: str, read: Read) -> None:
        self.forget(view)
        self._kept[view] = read

    def forget(self, view: str) -> None:
        self._kept.pop(view, None)

    def make_room(self, needed: int) -> None:
        """Forget all reads if a new one, of so many bytes, might not fit beside them."""
        if 2 * needed > memory.available_bytes():
            self._kept.clear()

    def trim(self) -> None:
        """Keep within the limit. A graph grows by what questions derive from it, so it is measured after each."""
        room = self._most_bytes
        for view, read in reversed(list(self._kept.items())):
            size = _bytes_in(read.graph, set())
            if size > room:
                self.forget(view)
            else:
                room = read.trim_answers(room - size)


def name_of(asked: Any) -> str:
    """Return text that is the same for what is asked in the same way. Cypher's maps have no order."""
    return repr(_ordered(asked))


def _ordered(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _ordered(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return [_ordered(part) for part in value]
    return value


def _bytes_in(value: Any, seen: set[int]) -> int:
    """Add up the arrays that a value holds, at any depth."""
    if id(value) in seen:
        return 0
    seen.add(id(value))
    if hasattr(value, "nbytes"):
        return value.nbytes
    if isinstance(value, dict):
        parts = list(value.values())
    elif isinstance(value, tuple | list):
        parts = list(value)
    else:
        parts = list(getattr(value, "__dict__", {}).values())
    return sum(_bytes_in(part, seen) for part in parts)
