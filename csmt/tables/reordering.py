"""Lexicalised reordering scores (msd-bidirectional-fe) from orientation counts."""

import numpy as np

from csmt.arrays import Array, group
from csmt.tables.options import N_ORIENTATIONS

_PSEUDO_COUNT = 0.5
_COUNT_BITS = 4


def log_probabilities(counts: Array) -> Array:
    by_direction = counts.reshape(-1, 2, N_ORIENTATIONS) + _PSEUDO_COUNT
    return np.log(by_direction / by_direction.sum(axis=2, keepdims=True)).reshape(counts.shape).astype(np.float32)


def shared_scores(counts: Array) -> tuple[Array, Array]:
    """Rows of scores, and the row of each pair. Pairs with the same small counts, which is nearly all, share one."""
    keys = np.zeros(len(counts), np.int64)
    is_large = np.zeros(len(counts), bool)
    for column in counts.T:
        keys = keys << _COUNT_BITS | column
        is_large |= column >= 1 << _COUNT_BITS
    keys[is_large] = np.arange(is_large.sum()) + (1 << _COUNT_BITS * counts.shape[1])
    members = group(keys)[1]
    ids = np.empty(len(counts), np.int32)
    ids[members.values] = members.row_ids()
    return log_probabilities(counts[members.values[members.offsets[:-1]]]), ids
