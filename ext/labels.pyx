cimport cython
from libcpp.vector cimport vector

import numpy as np


@cython.final
cdef class Labels:
    """A view of a model's label arrays."""

    def __init__(self, arrays):
        cdef const uint8_t[::1] offsets = arrays["offsets"].view(np.uint8)
        cdef const uint8_t[:, ::1] labels = arrays["labels"]
        cdef const float[::1] shares = arrays["shares"]
        self.arrays = dict(arrays)
        self.c = LabelsC(
            arrays["n_labels"][0], len(arrays["offsets"]) - 1, ColumnC(&offsets[0], arrays["offsets"].itemsize),
            &labels[0, 0], &shares[0],
        )

    def fits(self, const int32_t[::1] options, const int32_t[::1] n_gaps, const int64_t[::1] offsets):
        """The fit of each step of some derivations, whose steps come after those that fill their gaps."""
        result = np.ones(options.shape[0], np.float32)
        cdef float[::1] fits = result
        cdef vector[float] stack
        cdef const float* first
        cdef const float* second
        cdef int64_t derivation, step, bottom, n_labels = self.c.n_labels
        with nogil:
            for derivation in range(offsets.shape[0] - 1):
                stack.clear()
                for step in range(offsets[derivation], offsets[derivation + 1]):
                    bottom = stack.size() - n_gaps[step] * n_labels
                    stack.resize(stack.size() + n_labels)
                    first = &stack[bottom] if n_gaps[step] else NULL
                    second = first + n_labels if n_gaps[step] == 2 else NULL
                    if first != NULL:
                        fits[step] = fit(&self.c, options[step], first, second)
                    infer(&self.c, options[step], first, second, &stack[stack.size() - n_labels])
                    stack.erase(stack.begin() + bottom, stack.end() - n_labels)
        return result
