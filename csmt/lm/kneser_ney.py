"""Interpolated modified Kneser-Ney (Chen and Goodman 1998), with the conventions of KenLM's lmplz."""

from collections.abc import Sequence

import numpy as np

from csmt import progress
from csmt.arrays import Array, Ragged
from csmt.errors import CsmtError
from csmt.lm.counting import Counts, count_ngrams
from csmt.lm.ngrams import Level, Ngrams, check_order
from csmt.text.vocabulary import BEGIN, N_RESERVED

_FIXED_DISCOUNTS = np.array([0, 0.5, 1, 1.5])


def estimate(corpus: Ragged, n_words: int, order: int, prune: Sequence[int] = ()) -> Ngrams:
    """N-grams of length n seen at most `prune[n - 1]` times are left out. The last threshold serves longer ones too."""
    check_order(order)
    check_pruning(prune, order)
    if not len(corpus):
        raise CsmtError("no sentences to estimate a language model from")
    counted = count_ngrams(corpus, n_words, order)
    levels: list[Level] = []
    fixed_lengths = []
    probs = np.ones(1)
    is_initial = np.zeros(1, bool)  # whether each n-gram starts with BEGIN
    kept = []
    for length in range(1, order + 1):
        ngrams = counted.pop(0)
        is_kept = ngrams.occurrences > (prune[:length][-1] if prune else 0)
        is_initial = is_initial[ngrams.contexts]
        counts = _adjusted_counts(ngrams, is_initial, counted[0]) if counted else ngrams.occurrences.copy()
        if length == 1:
            is_kept[:N_RESERVED] = is_initial[BEGIN] = True
            counts[BEGIN] = 0  # it is never predicted
            probs /= is_kept.sum() - 1

        if (discounts := _estimate_discounts(counts)) is None:
            discounts = _FIXED_DISCOUNTS
            fixed_lengths.append(str(length))
        probs, backoffs = _interpolate(ngrams, counts, discounts, is_kept, probs)

        if levels:
            levels[-1].backoffs[:] = np.log(backoffs)
        log_probs = np.log(probs, dtype=np.float32)
        levels.append(Level(ngrams.contexts, ngrams.words, ngrams.suffixes, log_probs, np.zeros(len(probs), "f4")))
        kept.append(is_kept)
    levels[0].log_probs[BEGIN] = 0
    if fixed_lengths:
        progress.say(f"warning: too few rare n-grams of length {', '.join(fixed_lengths)}; fixed discounts were used")
    return Ngrams(_select(levels, kept) if any(prune) else levels)


def check_pruning(prune: Sequence[int], order: int, option_name: str = "prune") -> None:
    """Thresholds may not fall, so that a kept n-gram keeps its context and its suffix."""
    if len(prune) > order:
        raise CsmtError(f"{option_name} has {len(prune)} thresholds, but the order is {order}")
    if list(prune) != sorted(prune) or min(prune, default=0) < 0:
        raise CsmtError(f"{option_name} takes counts that never decrease, such as 0 0 1")


def _adjusted_counts(ngrams: Counts, is_initial: Array, longer: Counts) -> Array:
    """How many distinct words precede each n-gram. Nothing precedes BEGIN, so there the plain count stands."""
    n_preceding = np.bincount(longer.suffixes, minlength=len(ngrams.words)).astype(np.int32)
    return np.where(is_initial, ngrams.occurrences, n_preceding)


def _estimate_discounts(counts: Array) -> Array | None:
    """What to take from a count of 0, 1, 2 and more, or None if the counts of counts give nothing usable."""
    n = np.array([np.count_nonzero(counts == count) for count in range(1, 5)], float)
    if not n[:3].all():
        return None
    count = np.arange(1, 4)
    discounts = count - (count + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:3]
    return np.append(0, discounts) if (discounts > 0).all() else None


def _interpolate(ngrams: Counts, counts: Array, discounts: Array, is_kept: Array, lower: Array) -> tuple[Array, Array]:
    """The probability of each n-gram, and the share that each context leaves to the `lower` probabilities."""
    given_up = discounts.take(counts, mode="clip")
    np.copyto(given_up, counts, where=~is_kept)
    totals = np.bincount(ngrams.contexts, counts, len(lower))
    left_over = np.bincount(ngrams.contexts, given_up, len(lower))
    probs = np.subtract(counts, given_up, out=given_up)
    probs += left_over[ngrams.contexts] * lower[ngrams.suffixes]
    probs /= totals[ngrams.contexts]
    return probs, np.divide(left_over, totals, out=np.ones(len(lower)), where=totals > 0)


def _select(levels: list[Level], kept: list[Array]) -> list[Level]:
    selected = []
    new_ids = np.zeros(1, np.int32)
    for level, is_kept in zip(levels, kept, strict=True):
        at = np.flatnonzero(is_kept)
        contexts, suffixes = new_ids[level.contexts[at]], new_ids[level.suffixes[at]]
        selected.append(Level(contexts, level.words[at], suffixes, level.log_probs[at], level.backoffs[at]))
        new_ids = np.cumsum(is_kept, dtype=np.int32) - 1
    return selected
