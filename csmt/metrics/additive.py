"""BLEU and chrF for many candidates at once. The statistics and scores equal those of sacreBLEU's defaults."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Protocol

import numpy as np

from csmt.arrays import Array, Ragged
from csmt.ext.overlap import count_matches
from csmt.metrics.symbols import WordNumbering, characters

BLEU_ORDER = 4
_CHRF_ORDER = 6
_CHRF_BETA = 2


class Metric(Protocol):
    name: str

    def statistics(self, texts: Sequence[str], offsets: Array) -> Array:
        """A row for each text. Those at `offsets[i]:offsets[i + 1]` translate sentence `i`."""

    def score(self, totals: Array) -> Array:
        """The score, from 0 to 100, of each row of summed statistics."""


def ngram_counts(lengths: Array, order: int) -> Array:
    return np.maximum(lengths[:, None] - np.arange(order), 0)


class Bleu:
    """Columns: length, closest reference length, matches of each order, n-grams of each order."""

    name = "BLEU"

    def __init__(self, references: Sequence[Sequence[str]]) -> None:
        self._number = WordNumbering()
        self._references = self._number(list(chain.from_iterable(zip(*references, strict=True))))
        self._lengths = np.sort(self._references.lengths.reshape(-1, len(references)))

    def statistics(self, texts: Sequence[str], offsets: Array) -> Array:
        words = self._number(texts)
        matches = count_matches(words, offsets, self._references, np.ones(self._lengths.shape), BLEU_ORDER)
        choices = np.repeat(self._lengths, np.diff(offsets), axis=0)
        closest = choices[np.arange(len(texts)), np.abs(choices - words.lengths[:, None]).argmin(axis=1)]
        return np.column_stack([words.lengths, closest, matches, ngram_counts(words.lengths, BLEU_ORDER)])

    @staticmethod
    def score(totals: Array) -> Array:
        length, wanted, matches, counts = totals[..., 0], totals[..., 1], totals[..., 2:6], totals[..., 6:]
        smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches <= 0, axis=-1))
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            logarithm = np.log(smoothed / counts).mean(axis=-1) + np.minimum(1 - wanted / length, 0)
            return np.where((matches[..., 0] > 0) & (counts[..., -1] > 0), 100 * np.exp(logarithm), 0.0)


class Chrf:
    """Columns, for each order: n-grams of the text, n-grams of the reference that suits it best, matches."""

    name = "chrF"

    def __init__(self, references: Sequence[Sequence[str]]) -> None:
        self._references = [characters(lines) for lines in references]

    def statistics(self, texts: Sequence[str], offsets: Array) -> Array:
        letters = characters(texts)
        best, *others = (self._against(reference, letters, offsets) for reference in self._references)
        for other in others:
            best = np.where((self.score(other) > self.score(best))[:, None], other, best)
        return best

    @staticmethod
    def _against(reference: Ragged, letters: Ragged, offsets: Array) -> Array:
        matches = count_matches(letters, offsets, reference, np.ones((len(reference), 1)), _CHRF_ORDER)
        wanted = ngram_counts(np.repeat(reference.lengths, np.diff(offsets)), _CHRF_ORDER)
        given = ngram_counts(letters.lengths, _CHRF_ORDER) * (wanted > 0)
        return np.stack([given, wanted, matches], axis=-1).reshape(len(letters), 3 * _CHRF_ORDER)

    @staticmethod
    def score(totals: Array) -> Array:
        given, wanted, matches = totals[..., 0::3], totals[..., 1::3], totals[..., 2::3]
        n_orders = np.maximum(((given > 0) & (wanted > 0)).sum(axis=-1), 1)
        precision, recall = ((matches / np.maximum(n, 1e-9)).sum(axis=-1) / n_orders for n in (given, wanted))
        factor = _CHRF_BETA**2
        return 100 * ((1 + factor) * precision * recall / np.maximum(factor * precision + recall, 1e-300))


METRICS: dict[str, Callable[[Sequence[Sequence[str]]], Metric]] = {"bleu": Bleu, "chrf": Chrf}
