"""The inner loops of tuning. Sentence `i` owns the candidates `offsets[i]:offsets[i + 1]`, and has at least one."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

import numpy as np


cdef inline float _dot(const float* a, const float* b, int64_t n) noexcept nogil:
    # Four sums in a fixed order: compilers vectorise this, and every processor gets the same result.
    cdef float[4] lanes = [0, 0, 0, 0]
    cdef int64_t i, lane
    for i in range(n // 4):
        for lane in range(4):
            lanes[lane] += a[4 * i + lane] * b[4 * i + lane]
    for i in range(n - n % 4, n):
        lanes[0] += a[i] * b[i]
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3])


def best_rows(const float[::1] scores, const int64_t[::1] offsets):
    """The first of each sentence's highest-scoring candidates."""
    rows = np.array(offsets[:offsets.shape[0] - 1])
    cdef int64_t[::1] best = rows
    cdef int64_t i, row
    with nogil:
        for i in range(best.shape[0]):
            for row in range(offsets[i] + 1, offsets[i + 1]):
                if scores[row] > scores[best[i]]:
                    best[i] = row
    return rows


def mira_epoch(
    const float[:, ::1] features, const float[::1] fixed, const float[::1] gains, const int64_t[::1] offsets,
    const int64_t[::1] order, float[::1] weights, double max_step,
):
    """Update `weights` on each sentence of `order`. Returns their mean over the pass."""
    cdef int64_t width = weights.shape[0], k, i, j, row, hope, fear
    cdef double score, hoped, feared, loss, norm, difference
    total = np.zeros(width)
    cdef double[::1] sums = total
    with nogil:
        for k in range(order.shape[0]):
            i = order[k]
            hope = fear = offsets[i]
            hoped = feared = -INFINITY
            for row in range(offsets[i], offsets[i + 1]):
                score = _dot(&features[row, 0], &weights[0], width) + fixed[row]
                if score + gains[row] > hoped:
                    hope, hoped = row, score + gains[row]
                if score - gains[row] > feared:
                    fear, feared = row, score - gains[row]
            loss = (feared + gains[hope]) - (hoped - gains[hope])
            norm = 0
            for j in range(width):
                difference = features[hope, j] - features[fear, j]
                norm += difference * difference
            if loss > 0 and norm > 0:
                for j in range(width):
                    weights[j] += min(max_step, loss / norm) * (features[hope, j] - features[fear, j])
            for j in range(width):
                sums[j] += weights[j]
    return total / order.shape[0]


def envelope(const float[::1] scores, const float[::1] slopes, const int64_t[::1] offsets, double reach):
    """Follow each sentence's best candidate under `scores + step * slopes` as the step goes from -reach to reach.

    Returns the best rows at the start and, for each change, its step and the rows before and after it.
    """
    cdef vector[int64_t] first, before, after, rivals
    cdef vector[double] steps
    cdef int64_t i, row, best, last, successor
    cdef double left, right, step, crossing, height
    with nogil:
        for i in range(offsets.shape[0] - 1):
            best = last = offsets[i]
            left = right = -INFINITY
            for row in range(offsets[i], offsets[i + 1]):
                if scores[row] - reach * slopes[row] > left:
                    best, left = row, scores[row] - reach * slopes[row]
                if scores[row] + reach * slopes[row] > right:
                    last, right = row, scores[row] + reach * slopes[row]
            first.push_back(best)
            if slopes[last] <= slopes[best]:
                continue
            # Any other line on the envelope passes above the point where the first and the last cross.
            step = (<double>scores[best] - scores[last]) / (<double>slopes[last] - slopes[best])
            height = scores[best] + step * slopes[best]
            rivals.clear()
            for row in range(offsets[i], offsets[i + 1]):
                if row == last or scores[row] + step * slopes[row] > height:
                    rivals.push_back(row)
            while slopes[best] < slopes[last]:
                step, successor = INFINITY, last
                for row in rivals:
                    if slopes[row] > slopes[best]:
                        crossing = (<double>scores[best] - scores[row]) / (<double>slopes[row] - slopes[best])
                        if crossing < step:
                            step, successor = crossing, row
                steps.push_back(step)
                before.push_back(best)
                after.push_back(successor)
                best = successor
    return np.array(first, np.int64), np.array(steps), np.array(before, np.int64), np.array(after, np.int64)
