"""Word classes by exchange clustering (Kneser and Ney 1993)."""

import numpy as np

from csmt.arrays import Array, Ragged, offsets_of, pack, sort_keys
from csmt.errors import CsmtError
from csmt.ext.exchange import Side, exchange
from csmt.lm.counting import count_ngrams
from csmt.text.vocabulary import N_RESERVED, UNKNOWN

MAX_CLASSES = 2000

_MAX_PASSES = 10


def cluster_words(corpus: Ragged, n_words: int, n_classes: int) -> Array:
    """The class of each word id, from N_RESERVED on. Reserved ids map to themselves, and absent words to UNKNOWN."""
    if not 1 <= n_classes <= MAX_CLASSES:
        raise CsmtError(f"the number of word classes must be from 1 to {MAX_CLASSES}, not {n_classes}")
    unigrams, bigrams = count_ngrams(corpus, n_words, 2)
    occurrences = np.zeros(n_words, np.int64)
    occurrences[unigrams.words] = unigrams.occurrences
    by_frequency = np.argsort(-occurrences, kind="stable")
    words = by_frequency[(by_frequency >= N_RESERVED) & (occurrences[by_frequency] > 0)]

    classes = np.full(n_words, UNKNOWN, np.int32)
    classes[:N_RESERVED] = range(N_RESERVED)
    classes[words] = N_RESERVED + np.arange(len(words)) % n_classes
    firsts, seconds = unigrams.words[bigrams.contexts], bigrams.words
    left = _side(seconds, firsts, bigrams.occurrences, classes, N_RESERVED + n_classes)
    right = _side(firsts, seconds, bigrams.occurrences, classes, N_RESERVED + n_classes)
    for _ in range(_MAX_PASSES):
        before = classes.copy()
        exchange(words, occurrences, classes, left, right, N_RESERVED)
        if np.array_equal(classes, before):
            break
    return classes


def _side(words: Array, neighbours: Array, counts: Array, classes: Array, n_ids: int) -> Side:
    order = sort_keys(words.astype(np.int64))[1]
    offsets = offsets_of(np.bincount(words, minlength=len(classes)))
    pairs = np.bincount(pack(classes[neighbours], classes[words], n_ids), counts, n_ids * n_ids)
    return Side(offsets, neighbours[order], counts[order], pairs.astype(np.int32).reshape(n_ids, n_ids))
