"""Hierarchical rules in the weighted, ranked form that the chart reads, derived from a table on first use."""

from libc.stdint cimport int32_t, uint32_t
from libcpp.vector cimport vector

from csmt.ext.hashing cimport IndexC
from csmt.ext.junctions cimport EndsC, JoinerC
from csmt.ext.options cimport RankedC, Ranker
from csmt.ext.scorers cimport MAX_MODELS

cdef struct RuleC:
    float score  # with the language models' scores and hopes for each run of words by itself
    int32_t id  # of its option, or NONE for the rules that are built in
    int32_t first_ends  # NONE until `Grammar.runs` is asked
    int32_t first_word, n_words
    bint is_swapped

cdef class Grammar:
    cdef Ranker ranker
    cdef JoinerC joiners[<int>MAX_MODELS]
    cdef int n_models
    cdef float glue_score, end_score
    cdef RankedC glue, ending  # S -> S X, and the goal -> S

    cdef vector[RuleC] rules
    cdef vector[EndsC] ends
    cdef vector[uint32_t] words
    cdef IndexC known_rows
    cdef vector[RankedC] rankings

    cdef int tidy(self) except -1 nogil
    cdef int rank(self, int32_t row, RankedC* ranked) except -1 nogil
    cdef const EndsC* runs(self, RuleC* rule) except? NULL nogil
    cdef int _reset(self) except -1 nogil
    cdef int _add_rule(self, RankedC* ranked, int32_t id, float score, int32_t first_word) except -1 nogil
