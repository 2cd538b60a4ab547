"""A word-aligned corpus, laid out for extraction. Positions count from the start of the corpus."""

from dataclasses import dataclass

import numpy as np

from csmt.arrays import Array, Ragged, pack, rank
from csmt.text.vocabulary import UNKNOWN

NULL = UNKNOWN  # what an unlinked word is counted with


@dataclass(frozen=True)
class AlignedCorpus:
    source: Ragged
    target: Ragged
    sentence_ids: Array  # of each source position
    linked_targets: Ragged  # for each source position, in order
    first_sources: Array  # for each target position; -1 if it is unlinked
    last_sources: Array
    # Running sums of each word's log lexical weight, so that a phrase's weight is a difference of two.
    source_weights: Array
    target_weights: Array

    @classmethod
    def build(cls, source: Ragged, target: Ragged, links: Ragged) -> "AlignedCorpus":
        sentences = links.row_ids()
        sources = (links.values[:, 0] + source.offsets[sentences]).astype(np.int32)
        targets = (links.values[:, 1] + target.offsets[sentences]).astype(np.int32)
        first_sources, last_sources = np.full((2, len(target.values)), -1, np.int32)
        np.maximum.at(last_sources, targets, sources)
        first_sources[:] = last_sources
        np.minimum.at(first_sources, targets, sources)
        linked_targets = Ragged.from_lengths(targets, np.bincount(sources, minlength=len(source.values)))
        source_weights = _running_weights(source.values, sources, target.values, targets)
        target_weights = _running_weights(target.values, targets, source.values, sources)
        return cls(
            source,
            target,
            source.row_ids(),
            linked_targets,
            first_sources,
            last_sources,
            source_weights,
            target_weights,
        )


def _running_weights(words: Array, positions: Array, given_words: Array, given_positions: Array) -> Array:
    """A word's lexical weight is the mean of w(word | linked word) over its links, or else w(word | NULL)."""
    n_links = np.bincount(positions, minlength=len(words))
    unlinked = np.flatnonzero(n_links == 0)
    is_given_linked = np.zeros(len(given_words), bool)
    is_given_linked[given_positions] = True
    givens = np.concatenate([given_words[given_positions], np.full(len(unlinked), NULL, np.int32)])
    positions = np.concatenate([positions, unlinked])
    _, pair_ids = rank(pack(givens, words[positions], int(words.max(initial=0)) + 1))
    given_counts = np.bincount(np.concatenate([givens, given_words[~is_given_linked]]))
    sums = np.bincount(positions, np.bincount(pair_ids)[pair_ids] / given_counts[givens], len(words))
    return np.concatenate([[0], np.cumsum(np.log(sums / np.maximum(n_links, 1)))])
