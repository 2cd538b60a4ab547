"""A bounded cache for functions of one word."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Value = TypeVar("Value")

_MAX_ENTRIES = 200_000


class Memo(dict[Hashable, Value]):
    """`memo[word]` is `function(word)`. A hit costs one dict lookup, and memory stays flat on endless text."""

    def __init__(self, function: Callable[[Any], Value]) -> None:
        self._function = function

    def __missing__(self, word: Hashable) -> Value:
        if len(self) >= _MAX_ENTRIES:
            self.clear()
        value = self[word] = self._function(word)
        return value
