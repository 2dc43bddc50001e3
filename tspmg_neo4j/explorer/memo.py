"""Remembers the latest answers, and lets threads that want the same one share the work."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from tspmg_neo4j.monitor import Monitor

Value = TypeVar("Value")
_PATIENCE = 0.05  # seconds between a waiting thread's looks at its monitor


class Memo:
    def __init__(self, most: int) -> None:
        self._most = most
        self._known: OrderedDict[Hashable, Any] = OrderedDict()
        self._busy: set[Hashable] = set()
        self._changed = threading.Condition()

    def get(self, key: Hashable, work: Callable[[], Value], monitor: Monitor) -> Value:
        """Return what `work` gives. If another thread is at it, wait, and take over if that one fails."""
        with self._changed:
            while key in self._busy:
                monitor.check()
                self._changed.wait(_PATIENCE)
            if key in self._known:
                self._known.move_to_end(key)
                return self._known[key]
            self._busy.add(key)
        try:
            value = work()
            with self._changed:
                self._known[key] = value
                if len(self._known) > self._most:
                    self._known.popitem(last=False)
            return value
        finally:
            with self._changed:
                self._busy.remove(key)
                self._changed.notify_all()
