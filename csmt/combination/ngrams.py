"""The n-grams of one sentence's hypotheses, and who holds each."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from csmt.arrays import Array, Ragged, find, pack
from csmt.lm.counting import count_ngrams
from csmt.text.vocabulary import BEGIN, END

ORDER = 4
_MIN_PROBABILITY = 1e-9


@dataclass(frozen=True)
class SentenceNgrams:
    """Numbered by length, context and word. Number 0 is the n-gram of no words. They include BEGIN and END."""

    contexts: Array  # the n-gram without its last word
    words: Array
    suffixes: Array  # the n-gram without its first word
    bounds: Array  # those of length n are numbered from bounds[n - 1] up to bounds[n]
    counts: Array  # [n-gram, hypothesis]

    @classmethod
    def of(cls, hypotheses: Ragged, n_words: int) -> "SentenceNgrams":
        levels = count_ngrams(hypotheses, n_words, ORDER)
        bounds = np.cumsum([1, *(len(level.words) for level in levels)])
        below = np.repeat([0, 0, *bounds[:-2]], np.diff(bounds, prepend=0))
        contexts, words, suffixes = (
            np.concatenate([[0], *(getattr(level, name) for level in levels)])
            for name in ("contexts", "words", "suffixes")
        )
        contexts, words, suffixes = (column.astype(np.int32) for column in (contexts + below, words, suffixes + below))
        table = cls(contexts, words, suffixes, bounds, np.zeros((bounds[-1], len(hypotheses)), np.uint16))
        table.counts[:] = table.count(hypotheses)
        return table

    def __len__(self) -> int:
        return len(self.words)

    @property
    def levels(self) -> list[slice]:
        return [slice(start, end) for start, end in pairwise(self.bounds)]

    @property
    def lengths(self) -> Array:
        return np.searchsorted(self.bounds, np.arange(len(self)), side="right")

    @property
    def shortened(self) -> Array:
        """Each n-gram as the context of the next word."""
        return np.concatenate([np.arange(self.bounds[-2], dtype=np.int32), self.suffixes[self.bounds[-2] :]])

    def count(self, rows: Ragged) -> Array:
        """How often each n-gram occurs in each row."""
        tokens = np.insert(rows.values, np.repeat(rows.offsets, 2)[1:-1], np.tile([BEGIN, END], len(rows)))
        owners = np.repeat(np.arange(len(rows)), rows.lengths + 2)
        n_words = int(self.words.max()) + 1
        keys = pack(self.contexts, self.words, n_words)[1:]
        counts = np.zeros(len(self) * len(rows), np.int64)
        ids, starts = np.zeros(len(tokens), np.int64), np.arange(len(tokens))
        for length in range(ORDER):
            ids = find(keys, pack(ids, tokens.take(starts + length, mode="clip"), n_words)) + 1
            ids, starts = ids[ids > 0], starts[ids > 0]
            counts += np.bincount(ids * len(rows) + owners[starts], minlength=len(counts))
        return counts.reshape(len(self), len(rows))

    def with_suffixes(self, values: Array) -> Array:
        """Each n-gram's values plus those of its suffixes: all that a word earns by completing it."""
        totals = values.copy()
        totals[0] = 0
        for level in self.levels:
            totals[level] += totals[self.suffixes[level]]
        return totals

    def log_probabilities(self, weights: Array) -> Array:
        """A language model of the weighted hypotheses: the mean relative frequency of an n-gram and its suffixes."""
        counts = (self.counts * weights).sum(axis=1)
        counts[0] = counts[self.levels[0]].sum()
        logs = np.log(self.with_suffixes(counts / counts[self.contexts]) / ORDER + _MIN_PROBABILITY)
        logs[0] = 0
        return logs
