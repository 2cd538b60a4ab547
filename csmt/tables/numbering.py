"""Ids for phrases, without hashing: a phrase's id is the rank of (its prefix's id, its last word)."""

from dataclasses import dataclass

import numpy as np

from csmt.arrays import Array, Ragged, group, pack, ranges

EMPTY_PHRASE = 0


@dataclass(frozen=True)
class PhraseIds:
    """`ids[length, i]` is the id of the phrase of that length at the i-th start. Shorter phrases have lower ids."""

    ids: Array
    prefixes: Array
    starts: Array  # one position where each phrase occurs
    length_ends: Array  # the ids below `length_ends[k]` have at most k words

    def __len__(self) -> int:
        return len(self.prefixes)

    def lengths(self, phrases: Array) -> Array:
        return np.searchsorted(self.length_ends, phrases, side="right")

    def spell(self, phrases: Array, words: Array) -> Ragged:
        lengths = self.lengths(phrases)
        return Ragged.from_lengths(words[ranges(self.starts[phrases], lengths)].astype(np.int32, copy=False), lengths)

    def with_prefixes(self, phrases: Array) -> Array:
        """The phrases and all their prefixes but the empty one, in order."""
        is_wanted = np.zeros(len(self), bool)
        is_wanted[phrases] = True
        for start, end in zip(self.length_ends[-2::-1], self.length_ends[:0:-1], strict=True):
            is_wanted[self.prefixes[start:end][is_wanted[start:end]]] = True
        is_wanted[EMPTY_PHRASE] = False
        return np.flatnonzero(is_wanted)


def number_phrases(words: Array, starts: Array, max_lengths: Array) -> PhraseIds:
    """Number the phrases that begin at each of `starts` and have up to its `max_lengths` words."""
    n_words = int(words.max(initial=0)) + 1
    ids = np.zeros((int(max_lengths.max(initial=0)) + 1, len(starts)), np.int32)
    prefixes, examples, length_ends = [np.zeros(1, np.int32)], [np.zeros(1, np.int32)], [1]
    for length in range(1, len(ids)):
        active = np.flatnonzero(max_lengths >= length)
        first_prefix = length_ends[-2] if length > 1 else EMPTY_PHRASE
        last_words = words[starts[active] + (length - 1)]
        keys, members = group(pack(ids[length - 1][active] - first_prefix, last_words, n_words))
        active = active[members.values]
        ids[length][active] = members.row_ids() + length_ends[-1]
        prefixes.append((keys // n_words + first_prefix).astype(np.int32))
        examples.append(starts[active[members.offsets[:-1]]].astype(np.int32))
        length_ends.append(length_ends[-1] + len(keys))
    return PhraseIds(ids, np.concatenate(prefixes), np.concatenate(examples), np.array(length_ends))
