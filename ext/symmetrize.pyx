"""Growing the intersection of two alignments towards their union (Koehn, Och and Marcu 2003)."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t

import numpy as np

# Steps in (target, source). The first four share a word with the link; the rest are its diagonal neighbours.
cdef int[8] TARGET_STEPS = [-1, 0, 1, 0, -1, -1, 1, 1]
cdef int[8] SOURCE_STEPS = [0, -1, 0, 1, -1, 1, -1, 1]


@cython.final
cdef class Growth:
    cdef const int32_t[:, ::1] links
    cdef uint8_t[::1] kept
    cdef int64_t[:, ::1] linked_in  # [position, side]: the last sentence in which that word got a link
    cdef int64_t sentence

    cdef inline int n_free_words(self, int64_t link) noexcept nogil:
        return (
            (self.linked_in[self.links[link, 0], 0] != self.sentence)
            + (self.linked_in[self.links[link, 1], 1] != self.sentence)
        )

    cdef inline void keep(self, int64_t link) noexcept nogil:
        self.kept[link] = True
        self.linked_in[self.links[link, 0], 0] = self.linked_in[self.links[link, 1], 1] = self.sentence

    cdef bint sweep(self, int64_t start, int64_t end, int n_neighbours) noexcept nogil:
        cdef int64_t link, other, nearby = start
        cdef int step
        cdef bint has_grown = False
        for link in range(start, end):
            if not self.kept[link]:
                continue
            while self.links[nearby, 1] < self.links[link, 1] - 1:
                nearby += 1
            for step in range(n_neighbours):
                other = self.find(
                    nearby, end, self.links[link, 0] + SOURCE_STEPS[step], self.links[link, 1] + TARGET_STEPS[step]
                )
                if other >= 0 and self.n_free_words(other):
                    self.keep(other)
                    has_grown = True
        return has_grown

    cdef inline int64_t find(self, int64_t link, int64_t end, int32_t source, int32_t target) noexcept nogil:
        while link < end and self.links[link, 1] <= target:
            if self.links[link, 1] == target and self.links[link, 0] == source:
                return link
            link += 1
        return -1


def grow(links, const int64_t[::1] offsets, const uint8_t[:, ::1] votes, int n_neighbours, int n_free_at_last):
    """Which links to keep. Rows are in (target, source) order, and `votes` says which directions hold each link.

    The final step adds links with `n_free_at_last` words still unlinked, so 3 turns it off.
    """
    cdef Growth growth = Growth()
    growth.links = links
    growth.kept = kept = np.zeros(len(links), np.uint8)
    growth.linked_in = np.full((int(links.max(initial=0)) + 1, 2), -1, np.int64)
    cdef int64_t sentence, link, start, end
    cdef int direction
    with nogil:
        for sentence in range(offsets.shape[0] - 1):
            growth.sentence, start, end = sentence, offsets[sentence], offsets[sentence + 1]
            for link in range(start, end):
                if votes[link, 0] and votes[link, 1]:
                    growth.keep(link)
            while growth.sweep(start, end, n_neighbours):
                pass
            for direction in range(2):
                for link in range(start, end):
                    if votes[link, direction] and growth.n_free_words(link) >= n_free_at_last:
                        growth.keep(link)
    return kept.view(bool)
