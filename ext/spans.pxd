"""A sentence or lattice as the phrase-based search sees it: spans with options, future costs and distances.

Positions are lattice nodes; in a plain sentence, word `i` lies between nodes `i` and `i + 1`. The distance between
two nodes is the shortest path in arcs, so that limits count whole words wherever a lattice offers them.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from csmt.ext.options cimport RankedC

cdef enum:
    FAR = 1 << 28

cdef struct SpanC:
    int32_t start, end, length
    int32_t match
    float score
    RankedC options

cdef struct StretchC:
    double future
    int32_t distance

cdef struct SentenceC:
    int32_t end  # the last node
    int32_t width  # nodes further apart than this are beyond the distortion limit
    int32_t longest_span
    vector[SpanC] spans  # in order of their start
    vector[int32_t] leaving  # for each node, the first span that starts there or later
    vector[StretchC] stretches  # from each node to each of the `width` after it
    vector[double] to_end


cdef inline StretchC* stretch(SentenceC* sentence, int32_t start, int32_t end) noexcept nogil:
    return &sentence.stretches[<size_t>start * sentence.width + end]


cdef inline double future(SentenceC* sentence, int32_t start, int32_t end) noexcept nogil:
    """The estimated score of translating a gap: minus infinity if no path crosses it."""
    return sentence.to_end[start] if end == sentence.end else stretch(sentence, start, end).future


cdef inline int32_t distance(SentenceC* sentence, int32_t one, int32_t other) noexcept nogil:
    cdef int32_t start = min(one, other), end = max(one, other)
    return FAR if end - start > sentence.width else stretch(sentence, start, end).distance


cdef inline int survey(SentenceC* sentence, int32_t distortion_limit) except -1 nogil:
    """Work out everything else from `end` and `spans`."""
    cdef vector[int32_t] reach = vector[int32_t](sentence.end + 1, 0)  # by one arc from this node or an earlier one
    cdef const SpanC* span
    cdef int32_t at, node, far, _step
    sentence.leaving.assign(sentence.end + 2, 0)
    sentence.longest_span = sentence.width = 0
    for at in range(<int32_t>sentence.spans.size()):
        span = &sentence.spans[at]
        sentence.leaving[span.start + 1] += 1
        sentence.longest_span = max(sentence.longest_span, span.end - span.start)
        if span.length == 1:
            reach[span.start] = max(reach[span.start], span.end)
    for node in range(sentence.end + 1):
        sentence.leaving[node + 1] += sentence.leaving[node]
        reach[node] = max(reach[node], reach[max(node - 1, 0)])
    for node in range(sentence.end):
        far = node
        for _step in range(min(distortion_limit, sentence.end - node)):
            far = reach[far]
        sentence.width = max(sentence.width, far - node)

    cdef StretchC* whole
    cdef const StretchC* rest
    cdef double estimate
    sentence.stretches.assign(<size_t>(sentence.end + 1) * (sentence.width + 1), StretchC(-INFINITY, FAR))
    sentence.to_end.assign(sentence.end + 1, -INFINITY)
    sentence.to_end[sentence.end] = 0
    for node in range(sentence.end, -1, -1):
        stretch(sentence, node, node)[0] = StretchC(0, 0)
        for at in range(sentence.leaving[node], sentence.leaving[node + 1]):
            span = &sentence.spans[at]
            estimate = span.score + span.options.estimate
            sentence.to_end[node] = max(sentence.to_end[node], estimate + sentence.to_end[span.end])
            for far in range(span.end, min(node + sentence.width, sentence.end) + 1):
                whole, rest = stretch(sentence, node, far), stretch(sentence, span.end, far)
                whole.future = max(whole.future, estimate + rest.future)
                whole.distance = min(whole.distance, span.length + rest.distance)
    return 0
