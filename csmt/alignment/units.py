"""Words and their stems. A rare word borrows the statistics of the words that begin like it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csmt.arrays import Array, Ragged
from csmt.text.vocabulary import N_RESERVED, Vocabulary

STEM_LENGTHS = (3, 5)


@dataclass(frozen=True)
class Sentences:
    """One side of a corpus. `units[level, word]` is the id of the word's stem at a level, and at the last its own."""

    corpus: Ragged
    units: Array

    def slice(self, start: int, end: int) -> "Sentences":
        return Sentences(self.corpus.slice(start, end), self.units)

    def take(self, rows: Array) -> "Sentences":
        return Sentences(self.corpus.take(rows), self.units)

    def frequencies(self) -> Array:
        return np.bincount(self.corpus.values, minlength=self.units.shape[1])


@dataclass(frozen=True)
class Units:
    """The vocabularies of one language, from the shortest stems to whole words."""

    levels: Sequence[Vocabulary]

    @classmethod
    def of(cls, words: Vocabulary) -> "Units":
        return cls([*(Vocabulary(dict.fromkeys(stems)) for stems in _spellings(words)[:-1]), words])

    @property
    def words(self) -> Vocabulary:
        return self.levels[-1]

    def describe(self, words: Vocabulary, corpus: Ragged) -> Sentences:
        """The corpus may have a vocabulary of its own: a new word can still have a known stem."""
        ids = [level.lookup(spellings) for level, spellings in zip(self.levels, _spellings(words), strict=True)]
        return Sentences(corpus, np.pad(ids, ((0, 0), (N_RESERVED, 0))))


def _spellings(vocabulary: Vocabulary) -> list[list[str]]:
    words = vocabulary.words[N_RESERVED:]
    return [*([word[:length].lower() for word in words] for length in STEM_LENGTHS), words]
