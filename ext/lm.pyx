"""Querying a compiled language model."""

from libc.stdint cimport int32_t, int64_t

import numpy as np

KEY_FACTOR = KEY_MULTIPLIER


cdef class Automaton:
    """A view of the arrays that `compile_ngrams` gives. Nothing is copied."""

    def __init__(self, arrays):
        self.arrays = dict(arrays)
        cdef const uint32_t[:, ::1] cells = self.arrays["cells"]
        cdef const uint32_t[::1] length_ends = self.arrays["length_ends"]
        self.c.cells = <const CellC*>&cells[0, 0]
        self.c.length_ends = &length_ends[0]
        self.c.order = length_ends.shape[0]
        self.c.n_words = length_ends[0] - 1
        self.c.begin = self.arrays["begin"][0]

    @property
    def order(self):
        return self.c.order

    @property
    def begin(self):
        return self.c.begin

    def step(self, state_t state, uint32_t word):
        """The word's ln p and the next state. `state` must be 0, `begin` or one that this method gave."""
        cdef float log_prob = advance(&self.c, &state, word)
        return log_prob, state

    def score(self, const int32_t[::1] words, const int64_t[::1] offsets):
        """The ln p of each sentence, including its end."""
        scores = np.empty(offsets.shape[0] - 1, np.float32)
        cdef float[::1] out = scores
        cdef Py_ssize_t sentence, position
        cdef state_t state
        cdef double total
        with nogil:
            for sentence in range(out.shape[0]):
                state = self.c.begin
                total = 0
                for position in range(offsets[sentence], offsets[sentence + 1]):
                    total += advance(&self.c, &state, words[position])
                out[sentence] = <float>(total + advance(&self.c, &state, END_WORD))
        return scores
