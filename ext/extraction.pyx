"""The phrase pairs that agree with a word alignment (Koehn et al. 2003), with their orientations."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libcpp.vector cimport vector

from csmt.ext.options cimport DISCONTINUOUS, MONOTONE, SWAP

import numpy as np

cdef struct InstanceC:
    int32_t start  # an index into `starts`
    int32_t target_start
    uint8_t source_length, target_length
    uint8_t backward, forward

cdef struct BoxC:  # a source and a target range, ends included
    int32_t left, right, low, high

cdef struct LinksC:
    const int64_t* offsets  # of each source position's links
    const int32_t* targets
    const int32_t* first_sources  # of each target position's links; -1 if it has none
    const int32_t* last_sources


def extract_phrases(corpus, const int32_t[::1] starts, int max_length, bint is_hierarchical):
    """InstanceC records for the source phrases that begin at `starts`, given an `AlignedCorpus`."""
    cdef const int64_t[::1] source_offsets = corpus.source.offsets, target_offsets = corpus.target.offsets
    cdef const int64_t[::1] link_offsets = corpus.linked_targets.offsets
    cdef const int32_t[::1] link_targets = corpus.linked_targets.values, sentence_ids = corpus.sentence_ids
    cdef const int32_t[::1] first_sources = corpus.first_sources, last_sources = corpus.last_sources
    cdef const int32_t* targets = &link_targets[0] if link_targets.shape[0] else NULL
    cdef LinksC links = LinksC(&link_offsets[0], targets, &first_sources[0], &last_sources[0])
    cdef vector[InstanceC] instances
    cdef BoxC sentence, core
    cdef int32_t start, at, right
    with nogil:
        for start in range(starts.shape[0]):
            at = sentence_ids[starts[start]]
            sentence = BoxC(
                source_offsets[at], source_offsets[at + 1] - 1, target_offsets[at], target_offsets[at + 1] - 1
            )
            core = BoxC(starts[start], starts[start], sentence.high + 1, -1)
            for right in range(core.left, min(core.left + max_length, sentence.right + 1)):
                core.right = right
                _take_in(&links, &core, right)
                if core.high - core.low >= max_length:
                    break
                if core.high >= 0 and _is_closed(&links, core):
                    _add_widenings(instances, &links, sentence, core, start, max_length, is_hierarchical)
    return PyBytes_FromStringAndSize(<char*>instances.data(), instances.size() * sizeof(InstanceC))


def link_masks(
    corpus, const int32_t[::1] starts, const uint8_t[::1] lengths, const int32_t[::1] target_starts,
    const int64_t[::1] word_offsets,
):
    """For each target word of some phrase pairs, a bit for each word of its source phrase that it is linked to."""
    cdef const int64_t[::1] link_offsets = corpus.linked_targets.offsets
    cdef const int32_t[::1] link_targets = corpus.linked_targets.values
    cdef uint32_t[::1] masks = np.zeros(word_offsets[starts.shape[0]], np.uint32)
    cdef int64_t pair, link, place
    cdef int word
    with nogil:
        for pair in range(starts.shape[0]):
            for word in range(lengths[pair]):
                for link in range(link_offsets[starts[pair] + word], link_offsets[starts[pair] + word + 1]):
                    place = word_offsets[pair] + link_targets[link] - target_starts[pair]
                    if word_offsets[pair] <= place < word_offsets[pair + 1]:
                        masks[place] |= 1u << word
    return masks.base


cdef inline void _take_in(const LinksC* links, BoxC* box, int32_t source) noexcept nogil:
    """Stretch the target range over a source word's links."""
    if links.offsets[source] < links.offsets[source + 1]:
        box.low = min(box.low, links.targets[links.offsets[source]])
        box.high = max(box.high, links.targets[links.offsets[source + 1] - 1])


cdef inline bint _is_closed(const LinksC* links, BoxC box) noexcept nogil:
    cdef int32_t target
    for target in range(box.low, box.high + 1):
        if 0 <= links.first_sources[target] < box.left or links.last_sources[target] > box.right:
            return False
    return True


cdef int _add_widenings(
    vector[InstanceC]& instances, const LinksC* links, BoxC sentence, BoxC core, int32_t start, int max_length,
    bint is_hierarchical,
) except -1 nogil:
    """Add a pair, and those that take in unlinked target words at its edges."""
    cdef BoxC box = core
    cdef InstanceC instance
    instance.start, instance.source_length = start, core.right - core.left + 1
    while True:
        box.high = core.high
        instance.backward = _orientation(links, sentence, box, box.low - 1, -1, is_hierarchical)
        while True:
            instance.target_start, instance.target_length = box.low, box.high - box.low + 1
            instance.forward = _orientation(links, sentence, box, box.high + 1, 1, is_hierarchical)
            instances.push_back(instance)
            box.high += 1
            if box.high > sentence.high or box.high - box.low >= max_length or links.first_sources[box.high] >= 0:
                break
        box.low -= 1
        if box.low < sentence.low or core.high - box.low >= max_length or links.first_sources[box.low] >= 0:
            return 0


cdef inline int _orientation(
    const LinksC* links, BoxC sentence, BoxC box, int32_t target, int step, bint is_hierarchical
) noexcept nogil:
    """How the target word before (step -1) or after (step 1) a pair lies to it in the source."""
    cdef int32_t onward = box.right + 1 if step > 0 else box.left - 1
    cdef int32_t behind = box.left - 1 if step > 0 else box.right + 1
    if not sentence.low <= target <= sentence.high:
        return DISCONTINUOUS if sentence.left <= onward <= sentence.right else MONOTONE
    cdef bint is_monotone, is_swap
    if is_hierarchical:
        is_monotone = _has_block(links, sentence, onward, step, target, step)
        is_swap = _has_block(links, sentence, behind, -step, target, step)
    else:
        is_monotone, is_swap = _has_link(links, sentence, onward, target), _has_link(links, sentence, behind, target)
    if is_monotone == is_swap:
        return DISCONTINUOUS
    return MONOTONE if is_monotone else SWAP


cdef inline bint _has_link(const LinksC* links, BoxC sentence, int32_t source, int32_t target) noexcept nogil:
    cdef int64_t at
    if sentence.left <= source <= sentence.right:
        for at in range(links.offsets[source], links.offsets[source + 1]):
            if links.targets[at] == target:
                return True
    return False


cdef bint _has_block(
    const LinksC* links, BoxC sentence, int32_t source, int source_step, int32_t target, int target_step
) noexcept nogil:
    """Whether a phrase pair of any size has a corner here (Galley and Manning 2008)."""
    cdef BoxC block = BoxC(source, source, target, target), linked = BoxC(0, 0, sentence.high + 1, -1)
    while sentence.left <= source <= sentence.right:
        _take_in(links, &linked, source)
        if linked.high >= 0:
            if (linked.low < target) if target_step > 0 else (linked.high > target):
                return False
            block.left, block.right = min(block.left, source), max(block.right, source)
            block.low, block.high = min(linked.low, target), max(linked.high, target)
            if _is_closed(links, block):
                return True
        source += source_step
    return False
