"""The occurrences of hierarchical rules in a corpus: a phrase pair, with up to two smaller ones cut out as gaps."""

from dataclasses import dataclass

import numpy as np

from csmt.arrays import Array, Ragged, offsets_of, sort_keys
from csmt.ext.rules import RuleCutter
from csmt.tables.aligned import AlignedCorpus
from csmt.tables.options import FIRST_GAP, SECOND_GAP
from csmt.tables.pairs import UNSEEN_ORIENTATION, extract_instances, phrase_weights, single_word_instances

SOURCE, TARGET = range(2)
FRAME = 0  # the columns of an occurrence are this, FIRST_GAP and SECOND_GAP
MAX_FRAME_LENGTH = 10

PAIR = np.dtype(
    [("starts", "i4", 2), ("lengths", "u1", 2), ("n_linked", "u1")]
    + [(role, "?") for role in ("is_rule", "is_frame", "is_gap")],
    align=True,
)


@dataclass(frozen=True)
class Limits:
    max_length: int  # of the source side of a rule without gaps
    min_gap: int  # in source words
    loose: bool  # whether frames and gaps may have unlinked words at their edges
    augment: bool


class Occurrences:
    """An occurrence is a row of three indices into `pairs`, with -1 where there is no gap."""

    def __init__(self, corpus: AlignedCorpus, limits: Limits) -> None:
        self.corpus = corpus
        self.pairs, self.is_added = _initial_pairs(corpus, limits)
        self._leaving = offsets_of(np.bincount(self.pairs["starts"][:, SOURCE], minlength=len(corpus.source.values)))
        self._words = corpus.source.values, corpus.target.values

        # Each has a last entry of 0, which is that of a missing gap.
        self._lengths, self._lexical = [], []
        for side, running in enumerate([corpus.source_weights, corpus.target_weights]):
            starts, lengths = self.pairs["starts"][:, side], self.pairs["lengths"][:, side]
            self._lengths.append(np.append(lengths.astype(np.int8) - 1, np.int8(0)))
            self._lexical.append(np.append(phrase_weights(running, starts, lengths), np.float32(0)))

    @property
    def _cutter(self) -> RuleCutter:
        """Not kept, as a kernel cannot be sent to a cluster's workers."""
        return RuleCutter(self.pairs, self._leaving, MAX_FRAME_LENGTH)

    def of_shard(self, shard: int, n_shards: int) -> Array:
        """Those whose first source word, gaps aside, is `shard` modulo `n_shards`."""
        return self._cutter.cut(np.flatnonzero(self._words[SOURCE] % n_shards == shard))

    def hashes(self, occurrences: Array, side: int) -> Array:
        return self._cutter.hashes(occurrences, side, self._words[side])

    def lengths(self, occurrences: Array, side: int) -> Array:
        """In symbols."""
        return _without_gaps(self._lengths[side], occurrences) + 1

    def lexical(self, occurrences: Array, side: int) -> Array:
        return _without_gaps(self._lexical[side], occurrences)

    def are_swapped(self, occurrences: Array) -> Array:
        starts = self.pairs["starts"][:, TARGET]
        first, second = occurrences[:, FIRST_GAP], occurrences[:, SECOND_GAP]
        return (second >= 0) & (starts[second] < starts[first])

    def spell(self, occurrences: Array, side: int) -> Ragged:
        offsets = offsets_of(self.lengths(occurrences, side))
        symbols = np.empty(offsets[-1], np.int32)
        self._cutter.spell(occurrences, side, self._words[side], symbols)
        return Ragged(symbols, offsets)

    def link_masks(self, occurrences: Array, n_symbols: int) -> Array:
        masks = np.zeros(n_symbols, np.uint32)
        self._cutter.link(occurrences, self.corpus.linked_targets, masks)
        return masks


def _without_gaps(of_pairs: Array, occurrences: Array) -> Array:
    frames, firsts, seconds = occurrences.T
    return of_pairs[frames] - of_pairs[firsts] - of_pairs[seconds]


def _initial_pairs(corpus: AlignedCorpus, limits: Limits) -> tuple[Array, Array]:
    """The phrase pairs in order of their source start, and whether each was added by augmentation."""
    positions = np.arange(len(corpus.source.values), dtype=np.int32)
    found = extract_instances(corpus, positions, MAX_FRAME_LENGTH, False)
    if limits.augment:
        found = np.concatenate([found, single_word_instances(corpus, positions, found)])
        found = found[sort_keys(found["start"].astype(np.int64))[1]]
    starts, lengths = found["start"], found["source_length"]
    target_starts, target_lengths = found["target_start"], found["target_length"]
    is_added = found["backward"] == UNSEEN_ORIENTATION
    is_linked, is_target_linked = corpus.linked_targets.lengths > 0, corpus.first_sources >= 0
    n_linked = offsets_of(is_linked).astype(np.int32)
    nests = ~is_added
    if not limits.loose:
        nests &= is_linked[starts] & is_linked[starts + lengths - 1]
        nests &= is_target_linked[target_starts] & is_target_linked[target_starts + target_lengths - 1]

    pairs = np.zeros(len(found), PAIR)
    pairs["starts"][:, SOURCE], pairs["starts"][:, TARGET] = starts, target_starts
    pairs["lengths"][:, SOURCE], pairs["lengths"][:, TARGET] = lengths, target_lengths
    pairs["n_linked"] = n_linked[starts + lengths] - n_linked[starts]
    pairs["is_rule"], pairs["is_frame"] = lengths <= limits.max_length, nests
    pairs["is_gap"] = nests & (lengths >= limits.min_gap)
    is_used = pairs["is_rule"] | nests
    return pairs[is_used], is_added[is_used]
