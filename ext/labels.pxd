"""Soft labels (Venugopal et al. 2009): a rule has a distribution over the labels of itself and its gaps.

A derivation has one over its own label. A rule's fit is the chance that its gaps' labels are those of the derivations
that fill them. With no chance it is a mismatch, and the rule's own label is taken as if nothing were known of them.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t

from csmt.ext.options cimport ColumnC, read

cdef struct LabelsC:
    int n_labels  # 0 in a model without labels
    int64_t n_options
    ColumnC offsets  # of each option's labellings
    const uint8_t* labels  # three for each labelling: of the rule, and of its gaps in source order
    const float* shares

cdef class Labels:
    cdef LabelsC c
    cdef object arrays


cdef inline float _chance(const LabelsC* table, int64_t at, const float* first, const float* second) noexcept nogil:
    cdef float chance = table.shares[at]
    if first != NULL:
        chance *= first[table.labels[3 * at + 1]]
    if second != NULL:
        chance *= second[table.labels[3 * at + 2]]
    return chance


cdef inline float fit(const LabelsC* table, int32_t option, const float* first, const float* second) noexcept nogil:
    """`first` and `second` are the distributions in the gaps, or NULL where there is no gap."""
    cdef float total = 0
    cdef int64_t at
    for at in range(read(&table.offsets, option), read(&table.offsets, option + 1)):
        total += _chance(table, at, first, second)
    return total


cdef inline void infer(
    const LabelsC* table, int32_t option, const float* first, const float* second, float* own
) noexcept nogil:
    """Add the distribution of the rule's own label to `own`. A copied word has no label."""
    if option >= table.n_options:
        return
    cdef float total = fit(table, option, first, second)
    cdef int64_t at
    if total == 0:
        first = second = <const float*>NULL
        total = 1
    for at in range(read(&table.offsets, option), read(&table.offsets, option + 1)):
        own[table.labels[3 * at]] += _chance(table, at, first, second) / total
