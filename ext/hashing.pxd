"""A hash table from 64-bit keys to indices, which is emptied in constant time."""

from libc.stdint cimport int32_t, uint32_t, uint64_t
from libcpp.vector cimport vector

cdef enum:
    NONE = -1

cdef struct SlotC:
    uint64_t key
    int32_t value
    uint32_t stamp  # the slot is in use if this is the table's stamp

cdef struct IndexC:  # all zeros is an empty table
    vector[SlotC] slots
    size_t size
    size_t mask
    uint32_t stamp


cdef inline uint64_t scramble(uint64_t key) noexcept nogil:
    """A bijection that spreads every bit of a key over the others."""
    key = (key ^ (key >> 32)) * 0x9E3779B97F4A7C15ULL
    key = (key ^ (key >> 29)) * 0xD6E8FEB86659FD93ULL
    return key ^ (key >> 32)


cdef inline uint64_t pair_key(uint32_t high, uint32_t low) noexcept nogil:
    return (<uint64_t>high << 32) | low


cdef inline void clear_index(IndexC* index) noexcept nogil:
    index.size = 0
    index.stamp += 1
    if index.stamp == 0:  # wrapped around: old slots would come back to life
        index.slots.clear()
        index.mask = 0


cdef inline SlotC* _probe(IndexC* index, uint64_t key) noexcept nogil:
    cdef size_t at = ((key * 0x9E3779B97F4A7C15ULL) >> 32) & index.mask
    while index.slots[at].stamp == index.stamp and index.slots[at].key != key:
        at = (at + 1) & index.mask
    return &index.slots[at]


cdef inline int _grow(IndexC* index) except -1 nogil:
    cdef vector[SlotC] old
    cdef size_t at
    old.resize(max(<size_t>256, 2 * index.slots.size()))
    old.swap(index.slots)
    index.mask = index.slots.size() - 1
    index.stamp = max(index.stamp, 1u)
    for at in range(old.size()):
        if old[at].stamp == index.stamp:
            _probe(index, old[at].key)[0] = old[at]
    return 0


cdef inline int32_t* entry(IndexC* index, uint64_t key) except NULL nogil:
    """The value of a key, NONE if it is new, for the caller to set. The pointer lasts until the next call."""
    if 2 * index.size >= index.mask:
        _grow(index)
    cdef SlotC* slot = _probe(index, key)
    if slot.stamp != index.stamp:
        slot.key, slot.value, slot.stamp = key, NONE, index.stamp
        index.size += 1
    return &slot.value
