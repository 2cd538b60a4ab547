"""Finds the source phrases of a table along the paths of a lattice."""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport int64_t, uint16_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from csmt.ext.forest cimport FIRST_GAP, SECOND_GAP
from csmt.ext.hashing cimport NONE, IndexC, clear_index, entry, pair_key

import numpy as np

cdef enum:
    ABSENT = -2
    MAX_REMEMBERED = 1 << 19


cdef inline int append_word(vector[char]& key, uint32_t word) except -1:
    """Seven bits a byte, with the high bit on all but the last, so that frequent words are short."""
    while word >= 128:
        key.push_back(<char>(word | 128))
        word >>= 7
    key.push_back(<char>word)
    return 0


def encode_keys(const int32_t[::1] words, const int64_t[::1] offsets):
    """The trie key of each phrase."""
    cdef vector[char] key
    cdef int64_t phrase, at
    keys = []
    for phrase in range(offsets.shape[0] - 1):
        key.clear()
        for at in range(offsets[phrase], offsets[phrase + 1]):
            append_word(key, words[at])
        keys.append(PyBytes_FromStringAndSize(key.data(), key.size()))
    return keys


@cython.final
cdef class Matcher:
    """Phrases are sharded over tries by their first word, and every prefix of a phrase has a row too.

    The tries need the GIL and take a microsecond a query, so their answers are remembered.
    """

    cdef object table
    cdef list getters
    cdef vector[int64_t] first_rows
    cdef const int32_t[::1] word_rows
    cdef const uint16_t[::1] followers
    cdef IndexC children
    cdef vector[char] key
    cdef vector[uint32_t] path

    def __init__(self, table):
        self.table, self.word_rows, self.followers = table, table.word_rows, table.followers
        self.getters = [trie.get for trie in table.tries]
        self.first_rows = np.cumsum([0] + [len(trie) for trie in table.tries]).tolist()

    def match(
        self,
        const int32_t[::1] starts,
        const int32_t[::1] ends,
        const int32_t[::1] words,
        const int32_t[::1] own_rows,
        const float[::1] arc_scores,
        int32_t n_nodes,
    ):
        """Every path that spells a row, as MatchC records in order of their start.

        Arcs are in order of their start. An arc with an own row (not -1) matches that and nothing else.
        """
        cdef vector[int32_t] leaving = self._prepare(starts, n_nodes)
        cdef vector[MatchC] matches
        cdef MatchC shorter
        cdef size_t extended = 0
        cdef int32_t arc, next_arc, row
        for arc in range(starts.shape[0]):
            row = own_rows[arc] if own_rows[arc] != NONE else self.word_rows[words[arc]]
            if row != NONE:
                matches.push_back(MatchC(starts[arc], ends[arc], row, 1, arc, NONE, arc_scores[arc]))
            if own_rows[arc] != NONE:
                extended += 1
            while extended < matches.size():
                shorter = matches[extended]
                for next_arc in range(leaving[shorter.end], leaving[shorter.end + 1]):
                    if own_rows[next_arc] != NONE:
                        continue
                    row = self._child(matches, extended, &words[0], words[next_arc])
                    if row != ABSENT:
                        matches.push_back(MatchC(
                            shorter.start, ends[next_arc], row, shorter.length + 1, next_arc, extended,
                            shorter.score + arc_scores[next_arc],
                        ))
                extended += 1
        return PyBytes_FromStringAndSize(<char*>matches.data(), matches.size() * sizeof(MatchC))

    def match_rules(
        self,
        const int32_t[::1] starts,
        const int32_t[::1] ends,
        const int32_t[::1] words,
        const int32_t[::1] own_rows,
        const float[::1] arc_scores,
        const int64_t[::1] node_offsets,
        int32_t max_span,
    ):
        """Likewise, with gaps, where every arc without an own row leads to the next node.

        A gap's arc is minus its symbol. A match spans its words only: how far a gap at its edge reaches is left open.
        """
        cdef vector[int32_t] leaving = self._prepare(starts, node_offsets[node_offsets.shape[0] - 1])
        cdef vector[MatchC] matches
        cdef vector[int32_t] gaps  # the symbol of the next gap after each match
        cdef MatchC shorter
        cdef size_t extended = 0
        cdef int32_t sentence, node, last, arc, row, first, limit
        for sentence in range(node_offsets.shape[0] - 1):
            last = node_offsets[sentence + 1] - 1
            for node in range(node_offsets[sentence], last):
                for arc in range(leaving[node], leaving[node + 1]):
                    row = own_rows[arc] if own_rows[arc] != NONE else self.word_rows[words[arc]]
                    if row != NONE:
                        matches.push_back(MatchC(node, ends[arc], row, 1, arc, NONE, arc_scores[arc]))
                if node > node_offsets[sentence]:
                    matches.push_back(MatchC(node, node, ABSENT, 1, -FIRST_GAP, NONE, 0))
                limit = min(last, node + max_span)
                while extended < matches.size():
                    shorter = matches[extended]
                    gaps.push_back(FIRST_GAP if shorter.prefix == NONE else gaps[shorter.prefix])
                    gaps[extended] += shorter.arc < 0
                    extended += 1
                    if shorter.end >= limit or (shorter.arc >= 0 and own_rows[shorter.arc] != NONE):
                        continue
                    if shorter.arc >= 0 and gaps.back() <= SECOND_GAP:
                        row = self._child(matches, extended - 1, &words[0], gaps.back())
                        if row != ABSENT:
                            matches.push_back(MatchC(
                                node, shorter.end, row, shorter.length + 1, -gaps.back(), extended - 1, shorter.score
                            ))
                    first = shorter.end + (shorter.arc < 0 and shorter.prefix != NONE)
                    for arc in range(leaving[first], leaving[limit if first > shorter.end else first + 1]):
                        if own_rows[arc] != NONE:
                            continue
                        row = self._child(matches, extended - 1, &words[0], words[arc])
                        if row != ABSENT:
                            matches.push_back(MatchC(
                                node, ends[arc], row, shorter.length + 1, arc, extended - 1,
                                shorter.score + arc_scores[arc],
                            ))
        return PyBytes_FromStringAndSize(<char*>matches.data(), matches.size() * sizeof(MatchC))

    cdef vector[int32_t] _prepare(self, const int32_t[::1] starts, int32_t n_nodes) except *:
        """For each node, the first arc that starts there or later."""
        cdef vector[int32_t] leaving = vector[int32_t](n_nodes + 1, 0)
        cdef int32_t arc, node
        for arc in range(starts.shape[0]):
            leaving[starts[arc] + 1] += 1
        for node in range(n_nodes):
            leaving[node + 1] += leaving[node]
        if self.children.size > MAX_REMEMBERED:
            clear_index(&self.children)
        return leaving

    cdef inline int32_t _child(
        self, vector[MatchC]& matches, int32_t prefix, const int32_t* words, uint32_t word
    ) except -1:
        cdef int32_t row = matches[prefix].row
        if 0 <= row < self.followers.shape[0] and not self.followers[row] >> word % 16 & 1:
            return ABSENT
        cdef uint64_t key = pair_key(row, word)
        row = entry(&self.children, key)[0]
        if row == NONE:
            row = self._ask_trie(matches, prefix, words, word)
            entry(&self.children, key)[0] = row
        return row

    cdef int32_t _ask_trie(
        self, vector[MatchC]& matches, int32_t prefix, const int32_t* words, uint32_t word
    ) except -1:
        self.path.assign(1, word)
        while prefix != NONE:
            self.path.push_back(words[matches[prefix].arc] if matches[prefix].arc >= 0 else -matches[prefix].arc)
            prefix = matches[prefix].prefix
        cdef uint32_t first_word = self.path[self.path.size() - 1 - (self.path.back() == FIRST_GAP)]
        cdef size_t shard = first_word % (self.first_rows.size() - 1)
        self.key.clear()
        while not self.path.empty():
            append_word(self.key, self.path.back())
            self.path.pop_back()
        found = self.getters[shard](PyBytes_FromStringAndSize(self.key.data(), self.key.size()))
        return ABSENT if found is None else self.first_rows[shard] + <int64_t>found
