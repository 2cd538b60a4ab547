"""The candidates of every round so far, reduced to what an optimiser needs."""

from dataclasses import dataclass

import numpy as np

from csmt.arrays import Array, Ragged, offsets_of
from csmt.ext.optimize import best_rows
from csmt.metrics.additive import Metric

# A decoder's sums differ in their last digits from round to round.
_FEATURE_PRECISION = 1e-3


def weigh(rows: Array, weights: Array) -> Array:
    """`rows @ weights` without BLAS, whose sums depend on its thread count."""
    return np.einsum("ij,j->i", rows, weights.astype(rows.dtype))


def normalized(weights: Array) -> Array:
    """Scaled to an L1 norm of 1. All zeros become equal weights."""
    norm = np.abs(weights).sum()
    return weights / norm if norm else np.ones(len(weights)) / max(len(weights), 1)


@dataclass(frozen=True)
class Pool:
    """Sentence `i` owns the rows `offsets[i]:offsets[i + 1]`."""

    metric: Metric
    n_words: float  # in a reference
    features: Array  # the tunable ones
    fixed: Array  # the weighted sum of the others
    statistics: Array
    offsets: Array

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def scores(self, weights: Array) -> Array:
        return weigh(self.features, normalized(weights)) + self.fixed

    def totals(self, rows: Array) -> Array:
        return self.statistics[rows].sum(axis=0, dtype=np.float64)

    def best_totals(self, weights: Array) -> Array:
        """The summed statistics of the candidates that the weights choose."""
        return self.totals(best_rows(self.scores(weights), self.offsets))

    def evaluate(self, weights: Array) -> float:
        return float(self.metric.score(self.best_totals(weights)))


class PoolBuilder:
    """Gathers rounds. Candidates of a sentence with the same features and statistics count as one."""

    def __init__(self, metric: Metric, n_words: float) -> None:
        self._metric, self._n_words = metric, n_words
        self._keys = np.empty(0, np.uint64)
        self._columns: list[Array] = []

    def add(self, features: Array, fixed: Array, statistics: Array, offsets: Array) -> tuple[Pool, int]:
        """The pool with one more round, and the number of candidates that were new."""
        sentences = Ragged(fixed, offsets).row_ids()
        keys = _fingerprints(np.column_stack([features, fixed, statistics, sentences]))
        _, firsts = np.unique(np.concatenate([self._keys, keys]), return_index=True)
        new = np.sort(firsts[firsts >= len(self._keys)]) - len(self._keys)
        self._keys = np.concatenate([self._keys, keys[new]])
        columns = [sentences[new], *(column[new].astype(np.float32) for column in (features, fixed, statistics))]
        if self._columns:
            places = np.searchsorted(self._columns[0], columns[0], side="right")
            columns = [np.insert(old, places, added, axis=0) for old, added in zip(self._columns, columns, strict=True)]
        self._columns = sentences, features, fixed, statistics = columns
        pool = Pool(self._metric, self._n_words, features, fixed, statistics, offsets_of(np.bincount(sentences)))
        return pool, len(new)


def _fingerprints(rows: Array) -> Array:
    multipliers = np.random.default_rng(0).integers(1 << 63, size=(rows.shape[1],)).astype(np.uint64) | 1
    return weigh(np.rint(rows / _FEATURE_PRECISION).astype(np.int64).view(np.uint64), multipliers)
