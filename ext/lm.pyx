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

    def score(self, words, offsets):
        """The ln p of each sentence, including its end."""
        starts = offsets[:len(offsets) - 1] - offsets[0] + np.arange(len(offsets) - 1)
        return np.add.reduceat(self.score_tokens(words, offsets), starts, dtype=np.float64).astype(np.float32)

    def score_tokens(self, const int32_t[::1] words, const int64_t[::1] offsets):
        """The ln p of each sentence's words, and then of its end."""
        cdef Py_ssize_t sentence, position, n = 0, n_sentences = offsets.shape[0] - 1
        scores = np.empty(offsets[n_sentences] - offsets[0] + n_sentences, np.float32)
        cdef float[::1] out = scores
        cdef state_t state
        with nogil:
            for sentence in range(n_sentences):
                state = self.c.begin
                for position in range(offsets[sentence], offsets[sentence + 1]):
                    out[n] = advance(&self.c, &state, words[position])
                    n += 1
                out[n] = advance(&self.c, &state, END_WORD)
                n += 1
        return scores
