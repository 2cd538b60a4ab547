"""Choosing the gaps of hierarchical rules (Chiang 2007), and spelling the rules out.

A rule occurrence is three phrase pairs: the frame, and those cut out of it as gaps, in source order, or NONE.
"""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from csmt.ext.forest cimport FIRST_GAP
from csmt.ext.hashing cimport NONE, scramble

import numpy as np

cdef enum:
    SOURCE, TARGET

cdef enum:
    MAX_LENGTH = 32
    MAX_SYMBOLS = 5  # on the source side of a rule with gaps

cdef struct PairC:
    int32_t starts[2]
    uint8_t lengths[2]
    uint8_t n_linked  # source words
    uint8_t is_rule, is_frame, is_gap  # what it may serve as

cdef struct OccurrenceC:
    int32_t frame
    int32_t gaps[2]


@cython.final
cdef class RuleCutter:
    """`pairs` are PairC records in order of their source start; `leaving` is the first at each source position."""

    cdef const unsigned char[::1] records
    cdef const PairC* pairs
    cdef const int64_t[::1] leaving
    cdef int max_length

    def __init__(self, pairs, leaving, max_length):
        self.records, self.leaving, self.max_length = pairs.view(np.uint8), leaving, max_length
        self.pairs = <const PairC*>&self.records[0]

    def cut(self, const int64_t[::1] first_words):
        """The occurrences whose first source word is at one of these positions."""
        cdef vector[OccurrenceC] found
        cdef int64_t at, word, frame
        with nogil:
            for at in range(first_words.shape[0]):
                word = first_words[at]
                for frame in range(self.leaving[max(word + 1 - self.max_length, 0)], self.leaving[word + 1]):
                    if _end(&self.pairs[frame], SOURCE) > word:
                        self._cut_frame(found, frame, word)
        records = PyBytes_FromStringAndSize(<char*>found.data(), found.size() * sizeof(OccurrenceC))
        return np.frombuffer(records, np.int32).reshape(-1, 3)

    cdef int _cut_frame(self, vector[OccurrenceC]& found, int32_t frame_id, int32_t word) except -1 nogil:
        cdef const PairC* frame = &self.pairs[frame_id]
        cdef int32_t gap, start = frame.starts[<int>SOURCE]
        if word == start and frame.is_rule:
            _add(found, frame_id, NONE, NONE)
        if not frame.is_frame:
            return 0
        if word == start:
            for gap in range(self.leaving[start + 1], self.leaving[min(_end(frame, SOURCE), start + MAX_SYMBOLS)]):
                self._cut_from(found, frame_id, gap)
        else:
            for gap in range(self.leaving[start], self.leaving[start + 1]):
                if _end(&self.pairs[gap], SOURCE) == word:
                    self._cut_from(found, frame_id, gap)
        return 0

    cdef int _cut_from(self, vector[OccurrenceC]& found, int32_t frame_id, int32_t first_id) except -1 nogil:
        """Add the rules with this first gap. A linked word must remain, and gaps may not touch in the source."""
        cdef const PairC* frame = &self.pairs[frame_id]
        cdef const PairC* first = &self.pairs[first_id]
        cdef const PairC* second
        cdef int n_linked = frame.n_linked - first.n_linked
        if not (_fits(first, frame) and n_linked > 0):
            return 0
        cdef int n_symbols = frame.lengths[<int>SOURCE] - first.lengths[<int>SOURCE] + 1
        if n_symbols <= MAX_SYMBOLS:
            _add(found, frame_id, first_id, NONE)
        cdef int32_t second_id, end = _end(frame, SOURCE), after = min(_end(first, SOURCE) + 1, end)
        cdef int32_t too_far = min(end, frame.starts[<int>SOURCE] + first.lengths[<int>SOURCE] - 1 + MAX_SYMBOLS)
        for second_id in range(self.leaving[after], self.leaving[too_far]):
            second = &self.pairs[second_id]
            if (
                _fits(second, frame)
                and n_symbols - second.lengths[<int>SOURCE] < MAX_SYMBOLS
                and n_linked > second.n_linked
                and (
                    second.starts[<int>TARGET] >= _end(first, TARGET)
                    or first.starts[<int>TARGET] >= _end(second, TARGET)
                )
            ):
                _add(found, frame_id, first_id, second_id)
        return 0

    cdef inline int _places(self, const int32_t* occurrence, int side, int32_t* places) noexcept nogil:
        """Write the position of each symbol of a side, or minus its gap symbol. Returns how many there are."""
        cdef const PairC* frame = &self.pairs[occurrence[0]]
        cdef int32_t at = frame.starts[side]
        cdef int gap, n = 0
        while at < _end(frame, side):
            places[n] = at
            for gap in range(2):
                if occurrence[1 + gap] != NONE and self.pairs[occurrence[1 + gap]].starts[side] == at:
                    places[n] = -FIRST_GAP - gap
                    at += self.pairs[occurrence[1 + gap]].lengths[side] - 1
                    break
            at += 1
            n += 1
        return n

    def hashes(self, const int32_t[:, ::1] occurrences, int side, const int32_t[::1] words):
        """A 62-bit hash of one side of each occurrence, in which the two gaps look alike."""
        result = np.empty(occurrences.shape[0], np.int64)
        cdef int64_t[::1] hashes = result
        cdef int32_t[<int>MAX_LENGTH] places
        cdef int64_t rule, at
        cdef uint64_t value
        with nogil:
            for rule in range(occurrences.shape[0]):
                value = 0
                for at in range(self._places(&occurrences[rule, 0], side, places)):
                    value = scramble(value + (words[places[at]] if places[at] >= 0 else FIRST_GAP))
                hashes[rule] = value >> 2
        return result

    def spell(self, const int32_t[:, ::1] occurrences, int side, const int32_t[::1] words, int32_t[::1] symbols):
        """Fill in the symbols of one side of each occurrence, end to end."""
        cdef int32_t[<int>MAX_LENGTH] places
        cdef int64_t rule, at, n = 0
        with nogil:
            for rule in range(occurrences.shape[0]):
                for at in range(self._places(&occurrences[rule, 0], side, places)):
                    symbols[n] = words[places[at]] if places[at] >= 0 else -places[at]
                    n += 1

    def link(self, const int32_t[:, ::1] occurrences, linked_targets, uint32_t[::1] masks):
        """For each target symbol, set a bit for each source symbol that it is linked to. Gaps get none."""
        cdef const int64_t[::1] offsets = linked_targets.offsets
        cdef const int32_t[::1] targets = linked_targets.values
        cdef int32_t[<int>MAX_LENGTH] sources, places
        cdef int64_t rule, source, link, at, n_places, n = 0
        with nogil:
            for rule in range(occurrences.shape[0]):
                n_places = self._places(&occurrences[rule, 0], TARGET, places)
                for source in range(self._places(&occurrences[rule, 0], SOURCE, sources)):
                    if sources[source] >= 0:
                        for link in range(offsets[sources[source]], offsets[sources[source] + 1]):
                            for at in range(n_places):
                                masks[n + at] |= <uint32_t>(places[at] == targets[link]) << source
                n += n_places


cdef inline int32_t _end(const PairC* pair, int side) noexcept nogil:
    return pair.starts[side] + pair.lengths[side]


cdef inline bint _fits(const PairC* gap, const PairC* frame) noexcept nogil:
    return (
        gap.is_gap
        and _end(gap, SOURCE) <= _end(frame, SOURCE)
        and gap.starts[<int>TARGET] >= frame.starts[<int>TARGET]
        and _end(gap, TARGET) <= _end(frame, TARGET)
    )


cdef inline int _add(vector[OccurrenceC]& found, int32_t frame, int32_t first, int32_t second) except -1 nogil:
    cdef OccurrenceC occurrence
    occurrence.frame, occurrence.gaps[0], occurrence.gaps[1] = frame, first, second
    found.push_back(occurrence)
    return 0
