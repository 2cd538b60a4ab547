"""Interpolated modified Kneser-Ney (Chen and Goodman 1998), with the conventions of KenLM's lmplz."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, starmap

import numpy as np

from csmt import progress
from csmt.arrays import Array, Ragged
from csmt.errors import CsmtError
from csmt.lm.counting import Counts, block_bounds, count_ngrams
from csmt.lm.ngrams import Level, Ngrams, check_order
from csmt.parallel import map_in_order
from csmt.text.vocabulary import BEGIN, N_RESERVED

_FIXED_DISCOUNTS = np.array([0, 0.5, 1, 1.5])


def estimate(corpus: Ragged, n_words: int, order: int, prune: Sequence[int] = (), threads: int = 1) -> Ngrams:
    """N-grams of length n seen at most `prune[n - 1]` times are left out. The last threshold serves longer ones too."""
    check_order(order)
    check_pruning(prune, order)
    if not len(corpus):
        raise CsmtError("no sentences to estimate a language model from")
    counted = count_ngrams(corpus, n_words, order, threads)
    levels: list[Level] = []
    fixed_lengths = []
    is_initial = np.zeros(1, bool)  # whether each n-gram starts with BEGIN
    kept = []
    for length in range(1, order + 1):
        ngrams = counted.pop(0)
        is_kept = ngrams.occurrences > (prune[:length][-1] if prune else 0)
        is_initial = is_initial[ngrams.contexts]
        counts = _adjusted_counts(ngrams, is_initial, counted[0]) if counted else ngrams.occurrences
        if length == 1:
            is_kept[:N_RESERVED] = is_initial[BEGIN] = True
            counts[BEGIN] = 0  # it is never predicted
            log_probs = -np.log([is_kept.sum() - 1])

        if (discounts := _estimate_discounts(counts)) is None:
            discounts = _FIXED_DISCOUNTS
            fixed_lengths.append(str(length))
        log_probs, backoffs = _interpolate(ngrams, counts, discounts, is_kept, log_probs, threads)
        if levels:
            levels[-1] = replace(levels[-1], backoffs=backoffs)
        no_backoffs = np.zeros(len(counts), np.float32)
        levels.append(Level(ngrams.contexts, ngrams.words, ngrams.suffixes, log_probs, no_backoffs))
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
    counts = ngrams.occurrences * is_initial
    np.add.at(counts, longer.suffixes, np.int32(1))
    return counts


def _estimate_discounts(counts: Array) -> Array | None:
    """What to take from a count of 0, 1, 2 and more, or None if the counts of counts give nothing usable."""
    n = np.array([np.count_nonzero(counts == count) for count in range(1, 5)], float)
    if not n[:3].all():
        return None
    count = np.arange(1, 4)
    discounts = count - (count + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:3]
    return np.append(0, discounts) if (discounts > 0).all() else None


def _interpolate(
    ngrams: Counts, counts: Array, discounts: Array, is_kept: Array, lower: Array, threads: int
) -> tuple[Array, Array]:
    """The ln p of each n-gram, and the ln of the share that each context leaves to `lower`, the ln p of suffixes."""
    log_probs, backoffs = np.empty(len(counts), np.float32), np.zeros(len(lower), np.float32)

    def fill(block: slice) -> None:
        seen = ngrams.contexts[block]
        is_first = np.diff(seen, prepend=-1) > 0
        contexts = np.cumsum(is_first) - 1
        given_up = np.where(is_kept[block], discounts.take(counts[block], mode="clip"), counts[block])
        totals = np.bincount(contexts, counts[block])
        shares = np.bincount(contexts, given_up) / totals
        own = (counts[block] - given_up) / totals[contexts]
        log_probs[block] = np.log(own + shares[contexts] * np.exp(lower.take(ngrams.suffixes[block]), dtype=float))
        backoffs[seen[is_first]] = np.log(shares)

    cuts = np.searchsorted(ngrams.contexts, ngrams.contexts[block_bounds(len(counts))])
    list(map_in_order(fill, starmap(slice, pairwise(sorted({0, *cuts.tolist(), len(counts)}))), threads))
    return log_probs, backoffs


def _select(levels: list[Level], kept: list[Array]) -> list[Level]:
    selected = []
    new_ids = np.zeros(1, np.int32)
    for level, is_kept in zip(levels, kept, strict=True):
        at = np.flatnonzero(is_kept)
        contexts, suffixes = new_ids[level.contexts[at]], new_ids[level.suffixes[at]]
        selected.append(Level(contexts, level.words[at], suffixes, level.log_probs[at], level.backoffs[at]))
        new_ids = np.cumsum(is_kept, dtype=np.int32) - 1
    return selected
