"""Lexicalised reordering scores (msd-bidirectional-fe) from orientation counts."""

import numpy as np

from csmt.arrays import Array, group
from csmt.tables.options import N_ORIENTATIONS

_PSEUDO_COUNT = 0.5
_KEY_BITS = 6


def reordering_scores(counts: Array) -> tuple[Array, Array]:
    """Rows of scores, and the row of each pair. Pairs with the same small counts, which is nearly all, share one."""
    keys = np.zeros(len(counts), np.int64)
    is_large = np.zeros(len(counts), bool)
    for column in counts.T:
        keys = keys << _KEY_BITS | column
        is_large |= column >= 1 << _KEY_BITS
    keys[is_large] = np.arange(is_large.sum()) + (1 << _KEY_BITS * counts.shape[1])
    members = group(keys)[1]
    ids = np.empty(len(counts), np.int32)
    ids[members.values] = members.row_ids()
    smoothed = counts[members.values[members.offsets[:-1]]].reshape(-1, N_ORIENTATIONS) + _PSEUDO_COUNT
    scores = np.log(smoothed / smoothed.sum(axis=1, keepdims=True))
    return scores.reshape(-1, counts.shape[1]).astype(np.float32), ids
