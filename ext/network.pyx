"""Building confusion networks from the word links between all pairs of a sentence's hypotheses."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from csmt.ext.hashing cimport NONE

import numpy as np

cdef enum:
    HEAD = 0  # a slot that stays empty, before all others

cdef float MIN_PULL = 0.1

cdef struct LinkC:
    int32_t token
    float strength


@cython.final
cdef class NetworkBuilder:
    """Tokens are numbered through all hypotheses. Each row of `links` is two tokens of different hypotheses."""

    cdef const int64_t[::1] offsets
    cdef vector[vector[LinkC]] partners  # per token
    cdef vector[int32_t] slot_of  # per token
    cdef vector[int32_t] following  # per slot
    cdef vector[uint64_t] filled  # per slot: a bit for each hypothesis that has a token there
    cdef vector[float] pull  # per slot
    cdef vector[pair[float, pair[int32_t, int32_t]]] offers

    def __init__(self, const int64_t[::1] offsets, const int64_t[:, ::1] links, const float[:, ::1] strengths):
        """`strengths[link, side]` is how strongly that side's token draws the other into its slot."""
        cdef int64_t link
        cdef int side
        self.offsets = offsets
        self.partners.resize(offsets[offsets.shape[0] - 1])
        for link in range(links.shape[0]):
            for side in range(2):
                self.partners[links[link, 1 - side]].push_back(LinkC(links[link, side], strengths[link, side]))

    def build(self, const int64_t[::1] order):
        """The slot of each token, when the hypotheses join in this order. The first, the skeleton, sets word order."""
        slots = np.empty(self.partners.size(), np.int32)
        cdef int32_t[::1] out = slots
        cdef vector[int32_t] places
        cdef int64_t k
        cdef int32_t slot, place = 0
        with nogil:
            self.slot_of.assign(self.partners.size(), NONE)
            self.following.assign(1, NONE)
            self.filled.assign(1, 0)
            for k in range(order.shape[0]):
                self._place_linked(order[k])
                self._place_rest(order[k])
            places.resize(self.following.size())
            slot = self.following[HEAD]
            while slot != NONE:
                places[slot] = place
                slot, place = self.following[slot], place + 1
            for k in range(out.shape[0]):
                out[k] = places[self.slot_of[k]]
        return slots

    cdef int _place_linked(self, int hypothesis) except -1 nogil:
        """Match tokens with the slots that hold their partners, the strongest pull first."""
        cdef int32_t token, slot
        cdef LinkC link
        cdef size_t k
        self.offers.clear()
        self.pull.assign(self.following.size(), 0)
        for token in range(self.offsets[hypothesis], self.offsets[hypothesis + 1]):
            for link in self.partners[token]:
                if self.slot_of[link.token] != NONE:
                    self.pull[self.slot_of[link.token]] += link.strength
            for link in self.partners[token]:
                slot = self.slot_of[link.token]
                if slot != NONE and self.pull[slot] > 0:
                    self.offers.push_back(
                        pair[float, pair[int32_t, int32_t]](-self.pull[slot], pair[int32_t, int32_t](token, slot))
                    )
                    self.pull[slot] = 0
        sort(self.offers.begin(), self.offers.end())
        for k in range(self.offers.size()):
            token, slot = self.offers[k].second.first, self.offers[k].second.second
            if -self.offers[k].first >= MIN_PULL and self.slot_of[token] == NONE and self._is_free(slot, hypothesis):
                self._put(token, slot, hypothesis)
        return 0

    cdef int _place_rest(self, int hypothesis) except -1 nogil:
        """An unlinked token follows its predecessor: in the next slot if that is free, or else in a new one."""
        cdef int32_t token, slot = HEAD
        for token in range(self.offsets[hypothesis], self.offsets[hypothesis + 1]):
            if self.slot_of[token] == NONE:
                if self.following[slot] == NONE or not self._is_free(self.following[slot], hypothesis):
                    self.following.push_back(self.following[slot])
                    self.filled.push_back(0)
                    self.following[slot] = self.filled.size() - 1
                self._put(token, self.following[slot], hypothesis)
            slot = self.slot_of[token]
        return 0

    cdef inline bint _is_free(self, int32_t slot, int hypothesis) noexcept nogil:
        return not self.filled[slot] >> hypothesis & 1

    cdef inline void _put(self, int32_t token, int32_t slot, int hypothesis) noexcept nogil:
        self.slot_of[token] = slot
        self.filled[slot] |= 1ULL << hypothesis
