"""What the phrase-based search keeps of a sentence: the hypotheses that survived, and how each was reached."""

from libc.stdint cimport int32_t, uint64_t
from libcpp.vector cimport vector

from csmt.ext.forest cimport Forest
from csmt.ext.lm cimport state_t
from csmt.ext.options cimport N_ORIENTATIONS, Ranker
from csmt.ext.scorers cimport MAX_MODELS, ScorerC
from csmt.ext.spans cimport SentenceC

cdef struct GapC:
    int32_t start, end

cdef struct GroupC:
    uint64_t coverage  # a hash
    int32_t first_gap, end_gap
    int32_t first_hypothesis, end_hypothesis
    int32_t position  # where the last phrase ended
    int32_t left, right  # a phrase that ends at `left` is a swap, one that starts at `right` monotone; or NONE
    float owed  # the weighted distortion that finishing will cost
    float best

cdef struct HypothesisC:
    float scores[<int>N_ORIENTATIONS]
    float best  # of those that are possible, plus the last option's outlook
    state_t states[<int>MAX_MODELS]
    int32_t group
    int32_t last_arrival

cdef struct ArrivalC:  # one way to reach a hypothesis
    float score  # without the forward reordering score
    int32_t parent, orientation
    int32_t span, option
    int32_t sibling

cdef class Trellis:
    cdef Ranker ranker
    cdef Forest forest
    cdef ScorerC* scorers
    cdef int n_scorers
    cdef bint keeps_all  # arrivals, and not only the best
    cdef SentenceC sentence
    cdef vector[GroupC] groups
    cdef vector[GapC] gaps
    cdef vector[HypothesisC] hypotheses
    cdef vector[ArrivalC] arrivals
    cdef vector[int32_t] nodes, agenda

    cdef int32_t _node(self, int32_t hypothesis, int32_t orientation) except -1 nogil
    cdef int32_t write_forest(self) except -1 nogil
    cdef float _leaving_score(self, int32_t arrival, int32_t orientation) noexcept nogil
    cdef int _add_first_edge(self, int32_t head) except -1 nogil
    cdef int _add_edge(self, int32_t head, int32_t arrival_id, int32_t orientation) except -1 nogil
