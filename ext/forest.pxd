"""The hypergraph that every search writes, and its best derivations.

For each sentence: `clear`, add nodes and edges in any order, then `collect`. After a batch, `take` the results.
For the best derivation alone, a search need only add the edges of that one.
"""

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from csmt.ext.hashing cimport IndexC

cdef enum:
    # Among an edge's words, these stand for the text of its tails. They are the ids of <s> and </s>.
    FIRST_GAP = 1
    SECOND_GAP = 2
    LABEL_SIZE = 4

cdef struct EdgeC:
    double score  # not counting that of the tails
    int32_t tails[2]
    int32_t n_tails
    int32_t n_leading  # so many tails come before the words, and need no gap among them
    const uint32_t* words  # must stay in place until `collect` returns
    int32_t n_words
    int32_t label[LABEL_SIZE]  # what the search wants reported; a negative first value reports nothing
    int32_t sibling  # set by `add_edge`

cdef struct NodeC:
    double score
    int32_t last_edge
    int32_t ranking

cdef struct ChoiceC:  # a derivation: an edge, and which derivation of each tail
    double score
    int32_t edge
    int32_t ranks[2]
    uint64_t text_hash
    uint64_t text_shift  # appending this text multiplies a hash by so much

cdef struct RankingC:
    vector[int32_t] found
    vector[pair[double, int32_t]] queue
    int32_t unexpanded  # the last choice taken from the queue, if its successors are still to be queued
    bint is_complete

cdef class Forest:
    cdef vector[NodeC] nodes
    cdef vector[EdgeC] edges
    cdef vector[ChoiceC] choices
    cdef vector[RankingC] rankings
    cdef size_t n_rankings
    cdef IndexC texts
    cdef vector[pair[int32_t, int32_t]] agenda
    cdef vector[int64_t] pending

    cdef vector[double] scores
    cdef vector[int32_t] words, labels
    cdef vector[int64_t] sentence_ends, word_ends, step_ends

    cdef void clear(self) noexcept nogil
    cdef int32_t add_node(self, double best_score) except -1 nogil
    cdef int add_edge(self, int32_t head, EdgeC edge) except -1 nogil
    cdef int collect(self, int32_t goal, int n_best, bint distinct) except -1 nogil

    cdef RankingC* _ranking(self, int32_t node) except NULL nogil
    cdef int _enqueue(self, RankingC* ranking, ChoiceC choice) except -1 nogil
    cdef int32_t _found(self, int32_t node, int32_t rank) noexcept nogil
    cdef int _awaits(self, int32_t node, int32_t rank) except -1 nogil
    cdef int _advance(self, int32_t node, bint distinct) except -1 nogil
    cdef void _hash_text(self, ChoiceC* choice) noexcept nogil
    cdef int32_t _tail(self, const ChoiceC* choice, int tail) noexcept nogil
    cdef int _write_words(self, int32_t choice) except -1 nogil
    cdef int _write_steps(self, int32_t choice) except -1 nogil
