"""Numbering and counting the n-grams of a corpus. An n-gram's id is the rank of (its context's id, its last word)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from csmt.arrays import Array, Ragged, group, pack
from csmt.text.vocabulary import BEGIN, END, UNKNOWN

_BLOCK_TOKENS = 1 << 16


@dataclass(frozen=True)
class Counts:
    """The n-grams of one length, laid out as in `Level`, and how often each occurs."""

    contexts: Array
    words: Array
    suffixes: Array
    occurrences: Array


def count_ngrams(corpus: Ragged, n_words: int, order: int) -> list[Counts]:
    """The n-grams of each length, with sentences wrapped in BEGIN and END. The unigrams always include UNKNOWN."""
    tokens = _with_boundaries(corpus)
    occurrences = np.bincount(tokens, minlength=n_words).astype(np.int32)
    is_word = occurrences > 0
    is_word[UNKNOWN] = True
    words = np.flatnonzero(is_word).astype(np.int32)
    levels = [Counts(np.zeros_like(words), words, np.zeros_like(words), occurrences[words])]

    id_at = (np.cumsum(is_word, dtype=np.int32) - 1)[tokens]  # the n-gram that ends at each position
    ends = group(tokens.astype(np.int64))[1].values.astype(np.int32)  # the positions, ordered by that n-gram
    while len(levels) < order:
        *columns, ends = map(np.concatenate, zip(*_extend(levels[-1], ends, id_at, tokens, n_words), strict=True))
        levels.append(level := Counts(*columns))
        if len(levels) < order:
            id_at[ends] = np.repeat(np.arange(len(level.words), dtype=np.int32), level.occurrences)
    return levels


def _with_boundaries(corpus: Ragged) -> Array:
    places = np.repeat(corpus.offsets, 2)[1:-1]
    return np.insert(corpus.values.astype(np.int32, copy=False), places, np.tile([BEGIN, END], len(corpus)))


def _extend(level: Counts, ends: Array, id_at: Array, tokens: Array, n_words: int) -> Iterator[list[Array]]:
    """Yield the columns of the next level, and its `ends`, for a few contexts at a time: the sorts stay in cache."""
    places = Ragged.from_lengths(ends, level.occurrences)
    cuts = np.unique(np.searchsorted(places.offsets, np.arange(_BLOCK_TOKENS, len(ends), _BLOCK_TOKENS)))
    for first, last in pairwise([0, *cuts.tolist(), len(places)]):
        block = places.slice(first, last)
        goes_on = np.repeat(level.words[first:last] != END, block.lengths)
        following = block.values[goes_on] + 1
        keys, members = group(pack(block.row_ids()[goes_on], tokens[following], n_words))
        following = following[members.values]
        contexts = keys // n_words
        suffixes = id_at[following[members.offsets[:-1]]]
        columns = contexts + first, keys - contexts * n_words, suffixes, members.lengths, following
        yield [column.astype(np.int32, copy=False) for column in columns]
