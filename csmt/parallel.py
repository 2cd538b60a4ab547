"""Threads for work that releases the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

from csmt.errors import CsmtError

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 1024

Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

_spread: ContextVar[Spread | None] = ContextVar("spread", default=None)


def thread_count(threads: int | None) -> int:
    """The count asked for, or else that of the usable cores."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not 1 <= threads <= MAX_THREADS:
        raise CsmtError(f"--threads must be from 1 to {MAX_THREADS}, not {threads}")
    return threads


def map_in_order(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Like `map`. Few items are in flight at once, so memory stays flat and an interrupt ends the work soon."""
    if threads == 1:
        yield from map(function, items)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(copy_context().run, function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def map_shards(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Like `map_in_order`, but other machines may do the work, each on a copy of `function`, and some of it twice."""
    spread = _spread.get()
    return spread(function, items) if spread else map_in_order(function, items, threads)


@contextmanager
def spreading(spread: Spread) -> Iterator[None]:
    """Have `spread` do the work of `map_shards`."""
    token = _spread.set(spread)
    try:
        yield
    finally:
        _spread.reset(token)
