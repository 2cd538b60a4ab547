"""Telling the user what is going on. Nothing is shown unless a caller asks with `reporting`."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

_is_reporting = ContextVar("is_reporting", default=False)


@contextmanager
def reporting(enabled: bool | None = True) -> Iterator[None]:
    """None leaves it as it is."""
    token = _is_reporting.set(_is_reporting.get() if enabled is None else enabled)
    try:
        yield
    finally:
        _is_reporting.reset(token)


def say(message: str) -> None:
    """One line on standard error."""
    if _is_reporting.get():
        from tqdm import tqdm

        tqdm.write(message, file=sys.stderr)


def track(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """The items, with a bar and the time left if standard error is a terminal."""
    if not (_is_reporting.get() and sys.stderr.isatty()):
        return items
    from tqdm import tqdm

    return tqdm(items, label, total, leave=False, bar_format="{l_bar}{bar}| {elapsed}, {remaining} left")
