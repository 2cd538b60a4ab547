"""Finding pairs that cannot be learnt from, and signs that a corpus was put together wrongly."""

from collections.abc import Iterable

import numpy as np

from csmt import progress
from csmt.arrays import Array, Ragged

MAX_LENGTH_RATIO = 9

_MAX_SHIFT = 20
_MIN_PAIRS = 40
_WINDOW = 100
_MIN_CORRELATION = 0.4
_MIN_GAIN = 0.3


def usable_pairs(source: Ragged, target: Ragged, max_length: int = 100) -> Array:
    """The indices of the pairs to train on, which may be none. Says how many were skipped, and why."""
    shorter, longer = np.minimum(source.lengths, target.lengths), np.maximum(source.lengths, target.lengths)
    faults = {
        "with an empty side": shorter == 0,
        f"longer than {max_length} tokens": longer > max_length,
        f"with one side over {MAX_LENGTH_RATIO} times as long as the other": longer > MAX_LENGTH_RATIO * shorter,
    }
    is_usable = np.ones(len(source), bool)
    reasons = []
    for fault, has_fault in faults.items():
        if len(skipped := np.flatnonzero(has_fault & is_usable)):
            reasons.append(f"{len(skipped):,} {fault} (first: pair {skipped[0] + 1})")
            is_usable[skipped] = False
    if reasons:
        progress.say(f"skipped {np.count_nonzero(~is_usable):,} of {len(source):,} pairs: {', '.join(reasons)}")
    return np.flatnonzero(is_usable)


def warn_if_shifted(source: Ragged, target: Ragged) -> None:
    """Warn if, in two windows running, sentence lengths agree far better with one side moved by a few lines."""
    if len(source) < _MIN_PAIRS:
        return
    # Long windows keep chance out of a large corpus; a small one needs shorter ones to have several.
    window = _WINDOW if len(source) >= 10 * _WINDOW else min(_WINDOW, len(source)) // 2
    sources, targets = np.log1p(source.lengths), np.log1p(target.lengths)
    shifts = np.arange(-_MAX_SHIFT, _MAX_SHIFT + 1)
    standard = _standard_windows(sources, window)
    correlations = np.array([(standard * _standard_windows(np.roll(targets, -s), window)).sum(1) for s in shifts])
    best, peak = shifts[correlations.argmax(0)], correlations.max(0)
    is_shifted = (peak > _MIN_CORRELATION) & (peak > correlations[_MAX_SHIFT] + _MIN_GAIN)
    runs = np.flatnonzero(is_shifted[:-1] & is_shifted[1:] & (best[:-1] == best[1:]))
    if not len(runs):
        return
    shift = int(best[runs[0]])
    near = slice(max(runs[0] - 2, 0) * window, (runs[0] + 2) * window)
    plain, moved = (_length_mismatch(sources[near], np.roll(targets, -s)[near]) for s in (0, shift))
    line = near.start + int(np.argmin(np.append(0, np.cumsum(plain - moved)))) + 1
    progress.say(
        f"warning: the two sides look shifted from near line {line}: source line n seems to match target line "
        f"n {'+' if shift > 0 else '-'} {abs(shift)}; look there for a missing or split line"
    )


def _standard_windows(values: Array, window: int) -> Array:
    """Rows with mean 0 and norm 1, so that the dot product of two is their correlation."""
    rows = values[: len(values) // window * window].reshape(-1, window)
    rows = rows - rows.mean(1, keepdims=True)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)


def _length_mismatch(sources: Array, targets: Array) -> Array:
    differences = sources - targets
    return np.abs(differences - differences.mean())


def warn_if_in_training(dev_lines: Iterable[str], train_lines: Iterable[str]) -> None:
    """Weights tuned on sentences that the tables have memorised trust long phrases too much."""
    dev = list(map(str.strip, dev_lines))
    shared = set(filter(None, dev)).intersection(map(str.strip, train_lines))
    if numbers := [number for number, line in enumerate(dev, 1) if line in shared]:
        progress.say(
            f"warning: {len(numbers):,} of {len(dev):,} dev sentences are also in the training text "
            f"(first: dev line {numbers[0]}); tuning works best on unseen sentences"
        )
