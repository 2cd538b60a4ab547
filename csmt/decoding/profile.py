"""Where decoding spends its time. With no profile open, each hook is one look-up for a whole batch."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import Context, ContextVar
from time import process_time, thread_time
from typing import NamedTuple, Self

_OTHER = "other"
_SHOWN_CHARACTERS = 60


class SlowLine(NamedTuple):
    seconds: float
    number: int
    text: str


class Profile:
    """Measures the translating done inside its block, on the threads that csmt starts too. Times are of the CPU.

    >>> with Profile() as profile:
    ...     translator.translate_batch(lines)
    >>> print(profile)

    To find the `n_slowest` lines, each is translated once more, alone. That is left out of `seconds` and `counts`.
    """

    def __init__(self, n_slowest: int = 5) -> None:
        self.seconds: defaultdict[str, float] = defaultdict(float)
        self.counts: Counter[str] = Counter()
        self.slowest: list[SlowLine] = []
        self._n_slowest, self._lock = n_slowest, threading.Lock()

    def __enter__(self) -> Self:
        self._token, self._start = _open.set((self, _OTHER)), process_time()
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds[_OTHER] = max(self.seconds.pop(_OTHER, 0) + process_time() - self._start, 0)
        _open.reset(self._token)

    def __repr__(self) -> str:
        from tabulate import tabulate

        total, counts = sum(self.seconds.values()), self.counts
        phases = [(name, time, time / (total or 1)) for name, time in [*self.seconds.items(), ("total", total)]]
        rows = [(name, count, count / (counts["lines"] or 1)) for name, count in counts.items()]
        slowest = [(number, 1000 * time, repr(text[:_SHOWN_CHARACTERS])) for time, number, text in self.slowest]
        tables = [
            tabulate(phases, ("phase", "CPU seconds", "share"), floatfmt=("", ".3f", ".0%")),
            tabulate(rows, ("count", "in all", "a line"), intfmt=",", floatfmt=",.1f") if rows else "",
            tabulate(slowest, ("slowest line", "CPU ms", "text"), floatfmt=".1f") if slowest else "",
        ]
        return "\n\n".join(filter(None, tables))


_open: ContextVar[tuple[Profile, str] | None] = ContextVar("profile and phase", default=None)


@contextmanager
def phase(name: str, counters: Callable[[], Mapping[str, int]] = dict) -> Iterator[None]:
    """Charge a block's time to `name` and not to the phase around it, and note how much the `counters` rise."""
    if not (opened := _open.get()):
        yield
        return
    profile, outer = opened
    token, before, start = _open.set((profile, name)), counters(), thread_time()
    try:
        yield
    finally:
        elapsed = thread_time() - start
        _open.reset(token)
        with profile._lock:
            profile.seconds[name] += elapsed
            profile.seconds[outer] -= elapsed
            profile.counts.update({key: count - before[key] for key, count in counters().items()})


def note_lines(
    lines: Sequence[str], first_number: int, translate: Callable[[list[str], int], object], n_best: int
) -> None:
    """Count and time the lines of a batch that is done, unless it was itself a part of translating another."""
    if not (opened := _open.get()) or opened[1] != _OTHER:
        return
    profile, timed = opened[0], []
    for number, line in enumerate(lines if profile._n_slowest else (), first_number):
        start = thread_time()
        Context().run(translate, [line], n_best)  # where no profile is open
        timed.append(SlowLine(thread_time() - start, number, line))
    with profile._lock:
        profile.counts["lines"] += len(lines)
        profile.seconds[_OTHER] -= sum(line.seconds for line in timed)
        profile.slowest = sorted(profile.slowest + timed, reverse=True)[: profile._n_slowest]
