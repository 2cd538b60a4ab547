"""Link posteriors of sentence pairs under IBM model 1 or the HMM, in both directions at once.

Direction 0 generates the target from the source, and direction 1 the reverse. A word's probability is always
divided by its unigram probability. That changes no posterior, and 1 then means "nothing known".
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libcpp.vector cimport vector

import numpy as np

cdef extern from *:
    ctypedef float* Unaliased "float* __restrict"

cdef enum:
    REACH = 7  # longer jumps share one weight to the left and one to the right, so a step is linear in the length
    BAND = 2 * REACH + 1
    FAR_LEFT = BAND
    FAR_RIGHT = BAND + 1
    JUMPS = BAND + 2
    LANES = 4  # rows are padded to whole vector registers
    MARGIN = 8  # zeros around each row, so that no jump needs a bounds check

cdef uint32_t EMPTY = 0xFFFFFFFEU
cdef float[2] IS_FOUND = [0, 1]

N_JUMPS = JUMPS


cdef struct Slot:
    uint32_t key  # twice the target, plus 1 if another target belongs here and had to move on
    float ratios[2]


cdef inline uint32_t home_of(uint32_t target, uint32_t n_slots) noexcept nogil:
    return (<uint64_t><uint32_t>(target * 2654435761U) * n_slots) >> 32


@cython.final
cdef class PairTable:
    """Two ratios for each listed (source, target) pair of units, and a back-off weight for each unit."""

    # A hash table per source unit, so that the lookups for one word stay close together in memory.
    cdef vector[Slot] slots
    cdef const int64_t[::1] starts
    cdef const float[::1] source_backoffs, target_backoffs

    def __init__(self, const int32_t[:, ::1] pairs, const float[:, ::1] ratios, source_backoffs, target_backoffs):
        self.source_backoffs, self.target_backoffs = source_backoffs, target_backoffs
        sizes = 3 * np.bincount(np.asarray(pairs)[:, 0], minlength=len(source_backoffs)) + 1
        self.starts = np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
        cdef Slot empty
        empty.key, empty.ratios[0], empty.ratios[1] = EMPTY, 0, 0
        self.slots.resize(self.starts[len(sizes)], empty)
        cdef Py_ssize_t pair
        with nogil:
            for pair in range(pairs.shape[0]):
                self.insert(pairs[pair, 0], pairs[pair, 1], ratios[pair, 0], ratios[pair, 1])

    cdef inline Slot* slots_of(self, uint32_t source) noexcept nogil:
        return &self.slots[self.starts[source]]

    cdef inline uint32_t n_slots_of(self, uint32_t source) noexcept nogil:
        return self.starts[source + 1] - self.starts[source]

    cdef inline Slot* probe(self, uint32_t source, uint32_t target) noexcept nogil:
        """The pair's slot, or else an empty one."""
        cdef Slot* slots = self.slots_of(source)
        cdef uint32_t n_slots = self.n_slots_of(source), at = home_of(target, n_slots)
        while slots[at].key >> 1 != target and slots[at].key != EMPTY:
            at = at + 1 if at + 1 < n_slots else 0
        return &slots[at]

    cdef void insert(self, uint32_t source, uint32_t target, float forward, float reverse) noexcept nogil:
        cdef Slot* home = self.slots_of(source) + home_of(target, self.n_slots_of(source))
        cdef Slot* slot = self.probe(source, target)
        slot.key, slot.ratios[0], slot.ratios[1] = 2 * target, forward, reverse
        home.key |= slot != home


cdef inline void spread(Unaliased out, float* values, float* weights, Py_ssize_t step, Py_ssize_t n) noexcept nogil:
    """Multiply by a banded matrix, whose diagonals lie `step` apart."""
    cdef Py_ssize_t at, diagonal
    cdef float total
    for at in range(n):
        total = 0
        for diagonal in range(BAND):
            total += values[at + diagonal - REACH] * weights[at + diagonal * step]
        out[at] = total


cdef inline void add_products(Unaliased out, float* before, float* after, Py_ssize_t step, Py_ssize_t n) noexcept nogil:
    """Add the band of an outer product to a matrix whose diagonals lie `step` apart."""
    cdef Py_ssize_t at, diagonal
    for diagonal in range(BAND):
        for at in range(n):
            out[at + diagonal * step] += before[at] * after[at + diagonal - REACH]


@cython.final
cdef class Side:
    """One language's sentences, and the direction in which their words generate those of the other language.

    Per token: `units` has a row for each table, `nulls` the odds that no word generated it, and `classes` the row of
    `jumps` that applies on leaving it. Row 0 is for the start. Without `jumps`, this is IBM model 1.
    """

    cdef const int64_t[::1] offsets
    cdef const int32_t[:, ::1] units
    cdef const float[::1] nulls
    cdef const int32_t[::1] classes
    cdef const float[:, ::1] jumps
    cdef readonly double[:, ::1] jump_counts

    # The sentence in hand. Position 0 is its start, 1 to `length` its words, and `length + 1` its end.
    cdef Py_ssize_t first, length, width, stride
    cdef vector[float] memory
    cdef float* cells  # [generated word, position]: ratios, and then posteriors
    cdef float* weights  # [jump, position left]
    cdef float* before  # [step, position]: forward probability of having last linked to the position
    cdef float* after  # [step, position]: backward probability of linking to it
    cdef float* arrivals  # [step, position]: forward probability of jumping to it
    cdef float* paths  # [jump, position left]: probability of the paths that take it, but for its own weight
    cdef float* backward
    cdef float* departures
    cdef float* scales

    def __init__(self, offsets, units, nulls, classes, jumps):
        self.offsets, self.units, self.nulls, self.classes, self.jumps = offsets, units, nulls, classes, jumps
        self.jump_counts = np.zeros((0 if jumps is None else len(jumps), JUMPS))

    cdef int select(self, Py_ssize_t sentence, Side other) except -1 nogil:
        self.first = self.offsets[sentence]
        self.length = self.offsets[sentence + 1] - self.first
        self.width = (self.length + 1 + LANES) // LANES * LANES
        self.stride = self.width + MARGIN
        cdef Py_ssize_t n_steps = other.offsets[sentence + 1] - other.offsets[sentence] + 1
        self.memory.assign(MARGIN + (4 * n_steps + 2 * JUMPS + 2) * self.stride + n_steps, 0)
        self.cells = self.memory.data() + MARGIN
        self.before = self.cells + n_steps * self.stride
        self.after = self.before + n_steps * self.stride
        self.arrivals = self.after + n_steps * self.stride
        self.weights = self.arrivals + n_steps * self.stride
        self.paths = self.weights + JUMPS * self.stride
        self.backward = self.paths + JUMPS * self.stride
        self.departures = self.backward + self.stride
        self.scales = self.departures + self.stride
        return 0

    cdef void run_model1(self, Side other) noexcept nogil:
        cdef Py_ssize_t step, at
        cdef float total
        cdef float* cells
        for step in range(other.length):
            cells = self.cells + step * self.stride
            total = other.nulls[other.first + step] * self.length
            for at in range(1, self.length + 1):
                total += cells[at]
            for at in range(1, self.length + 1):
                cells[at] /= total

    cdef inline Py_ssize_t class_at(self, Py_ssize_t position) noexcept nogil:
        return self.classes[self.first + position - 1] if position else 0

    cdef void set_weights(self) noexcept nogil:
        """Normalise each position's jumps over those that land on a word or on the end."""
        cdef Py_ssize_t at, jump, low, high, n_left, n_right
        cdef const float* jumps
        cdef float total
        for at in range(self.length + 1):
            jumps = &self.jumps[self.class_at(at), 0]
            low, high = max(0, REACH + 1 - at), min(<Py_ssize_t>BAND, REACH + self.length + 2 - at)
            n_left, n_right = at - REACH - 1, self.length + 1 - at - REACH
            total = jumps[FAR_LEFT] * (n_left > 0) + jumps[FAR_RIGHT] * (n_right > 0)
            for jump in range(low, high):
                total += jumps[jump]
            total = 1 / total
            for jump in range(low, high):
                self.weights[jump * self.stride + at] = jumps[jump] * total
            if n_left > 0:
                self.weights[FAR_LEFT * self.stride + at] = jumps[FAR_LEFT] * total / n_left
            if n_right > 0:
                self.weights[FAR_RIGHT * self.stride + at] = jumps[FAR_RIGHT] * total / n_right

    cdef void run_forward(self, Side other) noexcept nogil:
        """A word that is linked to nothing leaves the position as it was. One last step jumps to the end."""
        cdef Py_ssize_t step, at, stride = self.stride, end = self.length + 1
        cdef float from_left, from_right, total, null
        cdef float *before
        cdef float *arrivals
        cdef float *cells
        self.before[0] = 1
        self.cells[other.length * stride + end] = 1
        for step in range(other.length + 1):
            before, arrivals = self.before + step * stride, self.arrivals + step * stride
            cells = self.cells + step * stride
            spread(arrivals, before, self.weights + (BAND - 1) * stride - REACH, 1 - stride, self.width)
            from_left = from_right = 0
            for at in range(end - REACH):
                from_left += before[at] * self.weights[FAR_RIGHT * stride + at]
                arrivals[at + REACH + 1] += from_left
                from_right += before[end - at] * self.weights[FAR_LEFT * stride + end - at]
                arrivals[end - at - REACH - 1] += from_right
            total = null = other.nulls[other.first + step] if step < other.length else 0
            for at in range(1, end + 1):
                total += arrivals[at] * cells[at]
            self.scales[step] = total = 1 / total
            if step < other.length:
                for at in range(end):
                    before[stride + at] = (arrivals[at] * cells[at] + null * before[at]) * total

    cdef void run_backward(self, Side other) noexcept nogil:
        cdef Py_ssize_t step, at, stride = self.stride, end = self.length + 1
        cdef float to_left, to_right, null, scale
        cdef float *backward = self.backward
        cdef float *after
        cdef float *cells
        backward[end] = 1
        for step in range(other.length, -1, -1):
            after, cells, scale = self.after + step * stride, self.cells + step * stride, self.scales[step]
            for at in range(1, end + 1):
                after[at] = cells[at] * backward[at] * scale
            for at in range(1, end + 1):
                cells[at] = after[at] * self.arrivals[step * stride + at]
            null = other.nulls[other.first + step] * scale if step < other.length else 0
            spread(self.departures, after, self.weights, stride, self.width)
            for at in range(self.width):
                backward[at] = self.departures[at] + null * backward[at]
            to_left = to_right = 0
            for at in range(end - REACH):
                to_left += after[at]
                backward[at + REACH + 1] += to_left * self.weights[FAR_LEFT * stride + at + REACH + 1]
                to_right += after[end - at]
                backward[end - at - REACH - 1] += to_right * self.weights[FAR_RIGHT * stride + end - at - REACH - 1]

    cdef void count_jumps(self, Side other) noexcept nogil:
        cdef Py_ssize_t step, at, jump, stride = self.stride, end = self.length + 1
        cdef float to_left, to_right
        cdef float *before
        cdef float *after
        cdef double *counts
        for step in range(other.length + 1):
            before, after = self.before + step * stride, self.after + step * stride
            add_products(self.paths, before, after, stride, self.width)
            to_left = to_right = 0
            for at in range(end - REACH):
                to_left += after[at]
                self.paths[FAR_LEFT * stride + at + REACH + 1] += before[at + REACH + 1] * to_left
                to_right += after[end - at]
                self.paths[FAR_RIGHT * stride + end - at - REACH - 1] += before[end - at - REACH - 1] * to_right
        for at in range(end):
            counts = &self.jump_counts[self.class_at(at), 0]
            for jump in range(JUMPS):
                counts[jump] += self.paths[jump * stride + at] * self.weights[jump * stride + at]

    cdef void run(self, Side other, bint counts_jumps) noexcept nogil:
        if self.jumps is None:
            self.run_model1(other)
            return
        self.set_weights()
        self.run_forward(other)
        self.run_backward(other)
        if counts_jumps:
            self.count_jumps(other)


cdef void apply_table(PairTable table, Py_ssize_t level, Side source, Side target, Slot* found) noexcept nogil:
    """Interpolate the table's ratios with those that the coarser tables before it have left in the cells."""
    cdef const int32_t* sources = &source.units[level, source.first]
    cdef const int32_t* targets = &target.units[level, target.first]
    cdef Py_ssize_t i, j
    cdef uint32_t n_slots
    cdef float weight, backoff
    cdef Slot *slots
    cdef Slot *slot
    cdef float *forward
    cdef float *reverse
    # A pass that only fetches lets the cache misses overlap.
    for i in range(source.length):
        slots, n_slots = table.slots_of(sources[i]), table.n_slots_of(sources[i])
        for j in range(target.length):
            found[i * target.length + j] = slots[home_of(targets[j], n_slots)]
    for i in range(source.length):
        backoff = table.source_backoffs[sources[i]]
        for j in range(target.length):
            # Hits and misses cannot be predicted, so only the rare displaced target costs a branch.
            slot = &found[i * target.length + j]
            if slot.key & (slot.key >> 1 != <uint32_t>targets[j]):
                slot = table.probe(sources[i], targets[j])
            weight = IS_FOUND[slot.key >> 1 == <uint32_t>targets[j]]
            forward, reverse = &source.cells[j * source.stride + i + 1], &target.cells[i * target.stride + j + 1]
            forward[0] = weight * slot.ratios[0] + backoff * (forward[0] if level else 1)
            reverse[0] = weight * slot.ratios[1] + table.target_backoffs[targets[j]] * (reverse[0] if level else 1)


cdef struct Link:
    int32_t source, target
    float forward, reverse


def link_posteriors(list tables, Side source, Side target, float floor, bint counts_jumps):
    """The links whose two posteriors sum to `floor` or more: their positions, posteriors and row offsets."""
    cdef Py_ssize_t n_pairs = source.offsets.shape[0] - 1, n_tables = len(tables), pair, level, i, j
    cdef int64_t[::1] offsets = np.zeros(n_pairs + 1, np.int64)
    cdef vector[void*] table_pointers
    for table in tables:
        table_pointers.push_back(<void*><PairTable?>table)
    cdef vector[Slot] found
    cdef vector[Link] links
    cdef Link link
    with nogil:
        for pair in range(n_pairs):
            source.select(pair, target)
            target.select(pair, source)
            if source.length and target.length:
                found.resize(max(found.size(), <size_t>(source.length * target.length)))
                for level in range(n_tables):
                    apply_table(<PairTable>table_pointers[level], level, source, target, found.data())
                source.run(target, counts_jumps)
                target.run(source, counts_jumps)
            for i in range(source.length):
                for j in range(target.length):
                    link.forward = source.cells[j * source.stride + i + 1]
                    link.reverse = target.cells[i * target.stride + j + 1]
                    if link.forward + link.reverse >= floor:
                        link.source, link.target = i, j
                        links.push_back(link)
            offsets[pair + 1] = links.size()
    fields = np.frombuffer((<char*>links.data())[:links.size() * sizeof(Link)], np.int32).reshape(-1, 4)
    return fields[:, :2], fields[:, 2:].view(np.float32), np.asarray(offsets)
