"""Lexicalised reordering scores (msd-bidirectional-fe) from orientation counts.

Each function gives distinct rows of scores, and the row of each pair.
"""

import numpy as np

from csmt.arrays import Array, group
from csmt.tables.options import N_ORIENTATIONS

_PSEUDO_COUNT = 0.5
_KEY_BITS = 6
_LOG_STEP = 0.2  # smoothed scores are rounded to this, so that pairs share them
_WORD_PRIOR_COUNT = 5.0
_PAIR_PRIOR_COUNT = float(__import__("os").environ.get("PPC", 3))
_PRIOR_POWER = 0.6  # the edge words of a pair do not tell independently


def plain_scores(counts: Array) -> tuple[Array, Array]:
    """As in Moses: half a count is added to each orientation."""
    examples, ids = _distinct(counts)
    return np.log(_normalized(counts[examples] + np.float32(_PSEUDO_COUNT))).astype(np.float32), ids


class EdgeWords:
    """How the pairs that start or end with each word are oriented. Most pairs are seen once, and lean on this."""

    def __init__(self, n_source_words: int, n_target_words: int) -> None:
        sizes = [n_source_words, n_source_words, n_target_words, n_target_words]
        self._totals = [np.zeros((2 * N_ORIENTATIONS, size)) for size in sizes]

    def add(self, edges: list[Array], counts: Array) -> None:
        """`edges` has the first and last source word of each pair, and its first and last target word."""
        shares = _normalized(counts + np.float32(1e-6)) * (counts[:, :N_ORIENTATIONS].sum(axis=1, keepdims=True) > 0)
        for totals, words in zip(self._totals, edges, strict=True):
            for column, weights in enumerate(shares.T):
                # Whole numbers add up the same in any order, so the result does not depend on the shards.
                totals[column] += np.bincount(words, np.rint(weights * 16), totals.shape[1]) / 16

    def scores(self, edges: list[Array], counts: Array) -> tuple[Array, Array]:
        overall = _normalized(self._totals[0].sum(axis=1)[None] + 1)
        logs = np.log(overall).astype(np.float32)
        for at, (totals, words) in enumerate(zip(self._totals, edges, strict=True)):
            evidence = _PRIOR_POWER * np.log(_normalized(totals.T + _WORD_PRIOR_COUNT * overall) / overall)
            if at >= 2:  # a target word tells only of its own side
                evidence[:, :N_ORIENTATIONS] *= at == 2
                evidence[:, N_ORIENTATIONS:] *= at == 3
            logs = logs + evidence.astype(np.float32).take(words, axis=0)
        smoothed = _normalized(counts.astype(np.float32) + _PAIR_PRIOR_COUNT * _normalized(np.exp(logs)))
        steps = np.rint(np.log(smoothed) / -_LOG_STEP).clip(0, (1 << _KEY_BITS) - 1).astype(np.uint8)
        examples, ids = _distinct(steps)
        return steps[examples] * np.float32(-_LOG_STEP), ids


def _normalized(values: Array) -> Array:
    by_direction = values.reshape(-1, N_ORIENTATIONS)
    totals = by_direction[:, 0] + by_direction[:, 1] + by_direction[:, 2]
    return (by_direction / totals[:, None]).reshape(values.shape)


def _distinct(rows: Array) -> tuple[Array, Array]:
    """One example of each row, and the index among them of every row. The few with large values count as distinct."""
    keys = np.zeros(len(rows), np.int64)
    is_large = np.zeros(len(rows), bool)
    for column in rows.T:
        keys = keys << _KEY_BITS | column
        is_large |= column >= 1 << _KEY_BITS
    keys[is_large] = np.arange(is_large.sum()) + (1 << _KEY_BITS * rows.shape[1])
    members = group(keys)[1]
    ids = np.empty(len(rows), np.int32)
    ids[members.values] = members.row_ids()
    return members.values[members.offsets[:-1]], ids
