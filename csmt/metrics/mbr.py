"""Minimum Bayes risk: choosing the candidate that is most like the others."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from csmt.arrays import Array
from csmt.ext.overlap import count_matches
from csmt.metrics.additive import BLEU_ORDER, ngram_counts
from csmt.metrics.symbols import WordNumbering


def posteriors(scores: ArrayLike, scale: float = 1.0) -> Array:
    """Model scores as probabilities. A larger scale trusts the best more."""
    scaled = scale * np.asarray(scores, np.float64)
    weights = np.exp(scaled - scaled.max())
    return weights / weights.sum()


def expected_bleu(texts: Sequence[str], weights: ArrayLike) -> Array:
    """Each text's sentence BLEU, from 0 to 1, against a reference drawn from the texts in proportion to `weights`.

    The expectation is taken of BLEU's statistics, not of the score, which makes the time linear in the number of
    texts. Precisions above unigrams are smoothed by adding one.
    """
    shares = np.array(weights, np.float64)
    shares /= shares.sum()
    words = WordNumbering()(texts)
    matches = count_matches(words, np.array([0, len(texts)], np.int64), words, shares[None], BLEU_ORDER)
    added = np.arange(BLEU_ORDER) > 0
    precisions = (matches + added) / np.maximum(ngram_counts(words.lengths, BLEU_ORDER) + added, 1)
    brevity = np.minimum(1 - (shares * words.lengths).sum() / np.maximum(words.lengths, 1), 0)
    return precisions.prod(axis=1) ** (1 / BLEU_ORDER) * np.exp(brevity)


def choose(texts: Sequence[str], weights: ArrayLike) -> int:
    """The index of the text of highest expected BLEU; the first, if several tie."""
    return int(expected_bleu(texts, weights).round(12).argmax())
