"""A cache of the most recently used values, bounded in number and in bytes."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Recent(Generic[Value]):
    """A value's size is its `nbytes`, if it has one. The latest value stays, whatever its size."""

    def __init__(self, most: int, most_bytes: int) -> None:
        self._most = most
        self._most_bytes = most_bytes
        self._values: dict[Hashable, Value] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """Returns the value for `key`, which is made unless it is kept."""
        value = self._values.get(key)
        if value is None:
            value = make()
        with self._lock:
            self._values.pop(key, None)
            self._values[key] = value
            while len(self._values) > 1 and self._is_overfull():
                del self._values[next(iter(self._values))]
        return value

    def _is_overfull(self) -> bool:
        size = sum(getattr(value, "nbytes", 0) for value in self._values.values())
        return len(self._values) > self._most or size > self._most_bytes
