"""Translation options in the weighted, ranked form that a search reads, derived from a table on first use."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from csmt.ext.hashing cimport IndexC
from csmt.ext.scorers cimport Scorers

cdef enum:
    MONOTONE, SWAP, DISCONTINUOUS, N_ORIENTATIONS

cdef struct ColumnC:  # unsigned integers of whichever width the table needed
    const void* data
    int width

cdef struct TableC:
    int64_t n_rows, n_options
    ColumnC row_offsets, word_offsets, words, contexts, reordering_ids
    const float* scores
    const float* reorderings  # NULL if there are none

cdef struct SymbolC:
    # An option has a run of these for each model: one a word, then one that holds the state after the phrase
    # and the model's part of `OptionC.hope`.
    uint32_t symbol
    float rest  # the weighted score of the words after this one, with no context before the phrase

cdef struct OptionC:
    float bound  # score + hope + the best reordering scores; options are sorted by it
    float score  # all but the language models and reordering
    float hope  # what the language models give in a good context
    float first_hope  # the part of that for the first word and the first model
    float outlook  # what it costs that the sentence goes on after this, as after a full stop
    float backward[<int>N_ORIENTATIONS]
    float forward[<int>N_ORIENTATIONS]
    int32_t n_words
    int32_t first_symbol
    int32_t first_word
    int32_t id

cdef struct RankedC:  # the options of one source phrase
    int32_t first, end
    float bound
    float estimate  # for future costs

cdef class Ranker:
    cdef vector[OptionC] options
    cdef vector[SymbolC] symbols
    cdef vector[uint32_t] words
    cdef Scorers scorers

    cdef TableC tables[2]  # the model's, and the options made for this batch, whose rows and ids follow on
    cdef list arrays
    cdef vector[float] score_weights, reordering_weights
    cdef float word_weight, phrase_weight
    cdef size_t table_limit
    cdef IndexC known_rows
    cdef vector[RankedC] rankings
    cdef vector[pair[float, int32_t]] order

    cdef void tidy(self) noexcept nogil
    cdef int rank(self, int32_t row, RankedC* ranked) except -1 nogil
    cdef int choose(self, const TableC* table, int64_t row) except -1 nogil
    cdef int _rank_anew(self, int which, int64_t row, RankedC* ranked) except -1 nogil
    cdef float own_score(self, const TableC* table, int64_t option) noexcept nogil
    cdef float _lm_score(self, const TableC* table, int64_t option) except? -1 nogil
    cdef float _add_option(self, const TableC* table, int64_t option, int32_t id) except? -1 nogil


cdef inline int64_t read(const ColumnC* column, int64_t at) noexcept nogil:
    if column.width == 2:
        return (<const uint16_t*>column.data)[at]
    if column.width == 4:
        return (<const uint32_t*>column.data)[at]
    if column.width == 1:
        return (<const uint8_t*>column.data)[at]
    return (<const int64_t*>column.data)[at]


cdef inline float best_of(const float* by_orientation) noexcept nogil:
    return max(by_orientation[<int>MONOTONE], by_orientation[<int>SWAP], by_orientation[<int>DISCONTINUOUS])
