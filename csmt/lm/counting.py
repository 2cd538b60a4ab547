"""Numbering and counting the n-grams of a corpus. An n-gram's id is the rank of (its context's id, its last word)."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from csmt.arrays import Array, Ragged, group, pack
from csmt.parallel import map_in_order
from csmt.text.vocabulary import BEGIN, END, UNKNOWN

_BLOCK_SIZE = 1 << 16


@dataclass(frozen=True)
class Counts:
    """The n-grams of one length, laid out as in `Level`, and how often each occurs."""

    contexts: Array
    words: Array
    suffixes: Array
    occurrences: Array


def count_ngrams(corpus: Ragged, n_words: int, order: int, threads: int = 1) -> list[Counts]:
    """The n-grams of each length, with sentences wrapped in BEGIN and END. The unigrams always include UNKNOWN."""
    tokens = _with_boundaries(corpus)
    ends, occurrences = _positions_by_word(tokens, n_words)  # where the n-grams end, in the order of their ids
    is_word = occurrences > 0
    is_word[UNKNOWN] = True
    words = np.flatnonzero(is_word).astype(np.int32)
    levels = [Counts(np.zeros_like(words), words, np.zeros_like(words), occurrences[words])]
    id_at = np.empty_like(tokens)  # the n-gram that ends at each position
    while len(levels) < order:
        level, ends = _extend(levels[-1], ends, id_at, tokens, n_words, threads)
        levels.append(level)
    return levels


def block_bounds(size: int) -> Array:
    """Where to cut an array into blocks that stay in cache, not counting its two ends."""
    return np.arange(_BLOCK_SIZE, size, _BLOCK_SIZE, dtype=np.int32)


def _with_boundaries(corpus: Ragged) -> Array:
    places = np.repeat(corpus.offsets, 2)[1:-1]
    return np.insert(corpus.values.astype(np.int32, copy=False), places, np.tile([BEGIN, END], len(corpus)))


def _positions_by_word(tokens: Array, n_words: int) -> tuple[Array, Array]:
    """The positions ordered by word, and each word's count. Sorts in place, in a third of the memory of `group`."""
    keys = np.left_shift(tokens, 32, dtype=np.int64)
    keys |= np.arange(len(tokens), dtype=np.int32)
    keys.sort()
    return keys.astype(np.int32), np.diff(np.searchsorted(keys, np.arange(n_words + 1) << 32)).astype(np.int32)


def _extend(
    level: Counts, ends: Array, id_at: Array, tokens: Array, n_words: int, threads: int
) -> tuple[Counts, Array]:
    """The next level and its `ends`, which overwrite those given."""
    places = Ragged.from_lengths(ends, level.occurrences)
    cuts = np.unique(np.searchsorted(places.offsets, block_bounds(len(ends))))
    spans = list(pairwise([0, *cuts.tolist(), len(places)]))

    def note_ids(span: tuple[int, int]) -> None:
        block = places.slice(*span)
        id_at[block.values] = block.row_ids() + span[0]

    def extend(span: tuple[int, int]) -> tuple[list[Array], Array]:
        block = places.slice(*span)
        goes_on = np.repeat(level.words[slice(*span)] != END, block.lengths)
        following = block.values[goes_on] + 1
        keys, members = group(pack(block.row_ids()[goes_on], tokens.take(following), n_words))
        following = following[members.values]
        contexts = keys // n_words
        suffixes = id_at.take(following[members.offsets[:-1]])
        return [contexts + span[0], keys - contexts * n_words, suffixes, members.lengths], following

    list(map_in_order(note_ids, spans, threads))
    columns = [np.empty(len(ends), np.int32) for _ in range(4)]  # pages that are never written cost nothing
    n_ngrams = n_ends = 0
    for parts, following in map_in_order(extend, spans, threads):
        for column, part in zip(columns, parts, strict=True):
            column[n_ngrams : n_ngrams + len(part)] = part
        ends[n_ends : n_ends + len(following)] = following  # never reaches a block that is still to be read
        n_ngrams += len(parts[0])
        n_ends += len(following)
    return Counts(*(column[:n_ngrams] for column in columns)), ends[:n_ends]
