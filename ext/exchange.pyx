"""One pass of exchange clustering: each word in turn moves to the class that suits a class bigram model best."""

from libc.math cimport log
from libc.stdint cimport int32_t, int64_t

import numpy as np

cdef enum:
    N_TABULATED = 1 << 16

cdef double[N_TABULATED] N_LOG_N
for small in range(1, N_TABULATED):
    N_LOG_N[small] = small * log(small)


cdef inline double n_log_n(int64_t n) noexcept nogil:
    return N_LOG_N[n] if n < N_TABULATED else n * log(<double>n)


cdef inline double growth(int64_t n, int64_t added) noexcept nogil:
    return n_log_n(n + added) - n_log_n(n)


cdef class Side:
    """The words on one side of each word, with counts. `pairs[a, b]` counts class a on that side of class b."""

    cdef const int64_t[::1] offsets
    cdef const int32_t[::1] words, counts
    cdef int32_t[:, ::1] pairs
    # The neighbours of the word being moved, without itself: the count of each class, and the classes that have any.
    cdef int32_t[::1] by_class, present
    cdef int32_t n_present, n_repeats

    def __init__(self, offsets, words, counts, pairs):
        self.offsets, self.words, self.counts, self.pairs = offsets, words, counts, pairs
        self.by_class, self.present = np.zeros((2, len(pairs)), np.int32)

    cdef void gather(self, int32_t word, const int32_t* classes) noexcept nogil:
        cdef Py_ssize_t i
        cdef int32_t other
        for i in range(self.n_present):
            self.by_class[self.present[i]] = 0
        self.n_present = self.n_repeats = 0
        for i in range(self.offsets[word], self.offsets[word + 1]):
            if self.words[i] == word:
                self.n_repeats = self.counts[i]
                continue
            other = classes[self.words[i]]
            if not self.by_class[other]:
                self.present[self.n_present] = other
                self.n_present += 1
            self.by_class[other] += self.counts[i]

    cdef void count(self, Side opposite, int32_t own, int32_t sign) noexcept nogil:
        cdef int32_t i, other
        for i in range(self.n_present):
            other = self.present[i]
            self.pairs[other, own] += sign * self.by_class[other]
            opposite.pairs[own, other] += sign * self.by_class[other]
        self.pairs[own, own] += sign * self.n_repeats

    cdef void add_gains(self, double* gains) noexcept nogil:
        cdef int32_t i, own, added
        cdef const int32_t* row
        for i in range(self.n_present):
            row, added = &self.pairs[self.present[i], 0], self.by_class[self.present[i]]
            for own in range(self.pairs.shape[0]):
                gains[own] += growth(row[own], added)


def exchange(
    const int64_t[::1] words,
    const int64_t[::1] occurrences,
    int32_t[::1] classes,
    Side left,
    Side right,
    int32_t first_class,
):
    """Move the words among the classes from `first_class` on, updating `classes` and both sides."""
    cdef int32_t n_classes = left.pairs.shape[0], word, own, best
    cdef int64_t[::1] sizes = np.bincount(classes, occurrences, n_classes).astype(np.int64)
    cdef double[::1] gains = np.empty(n_classes)
    cdef int64_t within, before, after
    cdef Py_ssize_t i
    with nogil:
        for i in range(words.shape[0]):
            word = <int32_t>words[i]
            best = classes[word]
            left.gather(word, &classes[0])
            right.gather(word, &classes[0])
            left.count(right, best, -1)
            right.count(left, best, -1)
            sizes[best] -= occurrences[word]

            for own in range(n_classes):
                gains[own] = -2 * growth(sizes[own], occurrences[word])
                # Both sides add to the class's pairing with itself. `add_gains` will take them one at a time.
                within, before, after = left.pairs[own, own], left.by_class[own], right.by_class[own]
                if (before and after) or left.n_repeats:
                    gains[own] += growth(within + before, after + left.n_repeats) - growth(within, after)
            left.add_gains(&gains[0])
            right.add_gains(&gains[0])
            for own in range(first_class, n_classes):
                if gains[own] > gains[best] + 1e-6:
                    best = own

            classes[word] = best
            left.count(right, best, 1)
            right.count(left, best, 1)
            sizes[best] += occurrences[word]
