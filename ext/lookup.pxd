from libc.stdint cimport int32_t

cdef struct MatchC:  # a path through a lattice that spells a source phrase
    int32_t start, end  # nodes
    int32_t row
    int32_t length  # in arcs
    int32_t arc  # the last one
    int32_t prefix  # the match without that arc, or NONE
    float score  # of the arcs
