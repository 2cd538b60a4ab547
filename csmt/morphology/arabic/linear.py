"""Linear classifiers on hashed features."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np
from xxhash import xxh32_intdigest

from csmt.arrays import Array, group

Batch = TypeVar("Batch")

_STEP = 0.2
_FIRST_SQUARES = 0.5  # keeps a feature that was seen once from taking a full step


def hash_features(features: Iterable[str], n_rows: int) -> list[int]:
    return [xxh32_intdigest(feature.encode()) % n_rows for feature in features]


def hinge_gradient(scores: Array, is_right: Array) -> Array:
    """The gradient of the loss of one SVM per column, each against the rest."""
    signs = np.where(is_right, np.float32(1), np.float32(-1))
    return -signs * (signs * scores < 1)


def fit_weights(
    weights: Array, batches: Sequence[tuple[Array, Batch]], gradient: Callable[[Array, Batch], Array], n_epochs: int
) -> None:
    """AdaGrad, in place. A batch is the rows of `weights` that each example sums, and what `gradient` needs."""
    squares = np.full_like(weights, _FIRST_SQUARES)
    uses = [group(features.ravel().astype(np.int64)) for features, _ in batches]
    for _ in range(n_epochs):
        for (features, batch), (rows, positions) in zip(batches, uses, strict=True):
            by_example = gradient(weights[features].sum(axis=1), batch)
            by_row = np.add.reduceat(by_example[positions.values // features.shape[1]], positions.offsets[:-1])
            squares[rows] += by_row**2
            weights[rows] -= _STEP * by_row / np.sqrt(squares[rows])
