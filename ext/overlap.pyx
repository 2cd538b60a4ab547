"""Clipped n-gram matches between rows of symbols."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libcpp.vector cimport vector

import numpy as np


cdef struct Node:
    uint64_t key  # parent + 1 and symbol; 0 while the slot is free
    int64_t row   # the last row that held this n-gram
    int32_t seen  # how often that row has held it so far
    double credit


cdef class _Trie:
    """The n-grams of one sentence's references. The k-th repeat of an n-gram is its child by the symbol -k."""

    cdef vector[Node] nodes
    cdef int64_t root

    cdef int clear(self, int64_t capacity) except -1 nogil:
        cdef Node free
        free.key, free.row, free.seen, free.credit = 0, -1, 0, 0
        self.root = 16
        while self.root < 2 * capacity:
            self.root *= 2
        self.nodes.assign(self.root, free)
        return 0

    cdef inline int64_t child(self, int64_t parent, int32_t symbol, bint adds) noexcept nogil:
        cdef uint64_t key = <uint64_t>(parent + 1) << 32 | <uint32_t>symbol
        cdef int64_t slot = (key * 0x9E3779B97F4A7C15ULL >> 32) & (self.root - 1)
        while self.nodes[slot].key != key:
            if self.nodes[slot].key == 0:
                if not adds:
                    return -1
                self.nodes[slot].key = key
                break
            slot = (slot + 1) & (self.root - 1)
        return slot

    cdef inline int64_t occurrence(self, int64_t ngram, int64_t row, bint adds) noexcept nogil:
        cdef Node* node = &self.nodes[ngram]
        if node.row != row:
            node.row, node.seen = row, 0
            return ngram
        node.seen += 1
        return self.child(ngram, -node.seen, adds)

    cdef inline void add(self, const int32_t* symbols, int64_t n, int64_t row, int order, double weight) noexcept nogil:
        cdef int64_t start, end, ngram, node
        for start in range(n):
            ngram = self.root
            for end in range(start, min(start + order, n)):
                ngram = self.child(ngram, symbols[end], True)
                node = self.occurrence(ngram, row, True)
                self.nodes[node].credit = min(self.nodes[node].credit + weight, 1.0)

    cdef inline void match(self, const int32_t* symbols, int64_t n, int64_t row, int order, double* out) noexcept nogil:
        cdef int64_t start, end, ngram, node
        for start in range(n):
            ngram = self.root
            for end in range(start, min(start + order, n)):
                ngram = self.child(ngram, symbols[end], False)
                if ngram < 0:
                    break
                node = self.occurrence(ngram, row, False)
                if node >= 0:
                    out[end - start] += self.nodes[node].credit


@cython.boundscheck(False)  # an empty last row starts at the end
def count_matches(hypotheses, const int64_t[::1] groups, references, const double[:, ::1] weights, int order):
    """For each hypothesis and n-gram length, how many of its n-grams the references hold.

    Sentence `i` owns the hypotheses `groups[i]:groups[i + 1]` and, in order, a reference for each of `weights[i]`.
    An occurrence earns the summed weight of the references that hold the n-gram that often, up to 1. So weights of
    1 give BLEU's clipping, and probabilities give the expected clipped count. Symbols are not negative.
    """
    cdef const int32_t[::1] symbols = hypotheses.values, wanted = references.values
    cdef const int64_t[::1] starts = hypotheses.offsets, bounds = references.offsets
    matches = np.zeros((len(hypotheses), order))
    cdef double[:, ::1] out = matches
    cdef _Trie trie = _Trie()
    cdef int64_t i, k, row, width = weights.shape[1]
    with nogil:
        for i in range(weights.shape[0]):
            trie.clear(order * (bounds[(i + 1) * width] - bounds[i * width]))
            for k in range(width):
                row = i * width + k
                trie.add(&wanted[bounds[row]], bounds[row + 1] - bounds[row], -2 - k, order, weights[i, k])
            for row in range(groups[i], groups[i + 1]):
                trie.match(&symbols[starts[row]], starts[row + 1] - starts[row], row, order, &out[row, 0])
    return matches
