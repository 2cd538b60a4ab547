"""A backoff language model as plain arrays: what estimation, ARPA files and the automaton exchange."""

import math
from dataclasses import dataclass

import numpy as np

from csmt.arrays import Array, find, pack, sort_keys
from csmt.errors import CsmtError

DEFAULT_ORDER = 4
MAX_ORDER = 32
LN_10 = math.log(10)


@dataclass(frozen=True)
class Level:
    """The n-grams of one length, sorted by context and then word. Scores are natural logs, in float32.

    `contexts` and `suffixes` index the level below: the n-gram without its last word, and without its first.
    Both are always there. For unigrams both are 0, the empty n-gram.
    """

    contexts: Array
    words: Array
    suffixes: Array
    log_probs: Array
    backoffs: Array

    def __len__(self) -> int:
        return len(self.words)


@dataclass(frozen=True)
class Ngrams:
    """`levels[0]` holds the unigrams, which start with the three reserved ids."""

    levels: list[Level]

    @property
    def order(self) -> int:
        return len(self.levels)

    def word_rows(self, length: int, indices: Array) -> Array:
        """The words of some n-grams of one length, a row for each."""
        rows = np.empty((len(indices), length), np.int32)
        for column in reversed(range(length)):
            level = self.levels[column]
            rows[:, column] = level.words.take(indices)
            indices = level.contexts.take(indices)
        return rows


def check_order(order: int, option_name: str = "order") -> None:
    if not 1 <= order <= MAX_ORDER:
        raise CsmtError(f"{option_name} must be from 1 to {MAX_ORDER}, not {order}")


def find_suffixes(levels: list[Level], contexts: Array, words: Array) -> Array:
    """For n-grams one word longer than the last of `levels`, the index of each one's suffix, or -1."""
    if not levels:
        return np.zeros(len(words), np.int32)
    below, n_words = levels[-1], int(levels[0].words[-1]) + 1
    wanted, order = sort_keys(pack(below.suffixes[contexts], words, n_words))  # searching in order stays in cache
    suffixes = np.empty(len(words), np.int32)
    suffixes[order] = find(pack(below.contexts, below.words, n_words), wanted)
    return suffixes
