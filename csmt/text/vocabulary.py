"""Words as integers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count

import numpy as np

from csmt.arrays import Array, Ragged

# Reserved ids. They have no spelling, so "<s>" in a text is a word like any other.
UNKNOWN, BEGIN, END = range(3)
N_RESERVED = 3


class Vocabulary:
    def __init__(self, words: Iterable[str] = ()) -> None:
        self.words = [""] * N_RESERVED + list(words)
        self.ids = dict(zip(self.words[N_RESERVED:], count(N_RESERVED)))

    def __len__(self) -> int:
        return len(self.words)

    def add(self, words: Iterable[str]) -> Array:
        """The ids of the words, giving new ones to those not yet held."""
        words = list(words)
        for word in dict.fromkeys(words):
            if word not in self.ids:
                self.ids[word] = len(self.words)
                self.words.append(word)
        return self.lookup(words)

    def lookup(self, words: Iterable[str]) -> Array:
        return np.array([self.ids.get(word, UNKNOWN) for word in words], np.int32)

    def encode(self, sentences: Sequence[Sequence[str]]) -> Ragged:
        return Ragged.from_lengths(self.lookup(w for words in sentences for w in words), list(map(len, sentences)))

    def decode(self, corpus: Ragged) -> list[list[str]]:
        return corpus.split(list(map(self.words.__getitem__, corpus.values.tolist())))

    def to_array(self) -> Array:
        return np.frombuffer("".join(word + "\n" for word in self.words[N_RESERVED:]).encode(), np.uint8)

    @classmethod
    def from_array(cls, array: Array) -> "Vocabulary":
        return cls(array.tobytes().decode().split("\n")[:-1])


def index_corpus(sentences: Iterable[Sequence[str]]) -> tuple[Vocabulary, Ragged]:
    """Number the words of a corpus, the most frequent first."""
    ids: defaultdict[str, int] = defaultdict(count(N_RESERVED).__next__)
    lengths = []

    def measured(words: Sequence[str]) -> Sequence[str]:
        lengths.append(len(words))
        return words

    values = np.fromiter(map(ids.__getitem__, chain.from_iterable(map(measured, sentences))), np.int32)
    return compact(Vocabulary(ids), Ragged.from_lengths(values, lengths))


def compact(vocabulary: Vocabulary, corpus: Ragged) -> tuple[Vocabulary, Ragged]:
    """Renumber the words by frequency, then spelling, dropping those that the corpus lacks."""
    counts = np.bincount(corpus.values, minlength=len(vocabulary))
    by_spelling = np.array(sorted(np.flatnonzero(counts).tolist(), key=vocabulary.words.__getitem__), np.int64)
    order = by_spelling[np.argsort(-counts[by_spelling], kind="stable")]
    new_ids = np.zeros(len(vocabulary), np.int32)
    new_ids[order] = np.arange(len(order)) + N_RESERVED
    return Vocabulary(vocabulary.words[old] for old in order.tolist()), corpus.with_values(new_ids[corpus.values])
