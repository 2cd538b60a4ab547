"""Parsing and printing the n-gram lines of ARPA files."""

from libc.math cimport NAN, fabs, isnan
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy
from libcpp.string cimport string
from libcpp.unordered_map cimport unordered_map
from cython.operator cimport dereference

import numpy as np

cdef extern from "Python.h":
    double PyOS_string_to_double(const char* text, char** end, void* overflow_error) except? -1

cdef enum:
    DECIMALS = 7
    SCALE = 10_000_000
    NUMBER_BYTES = 24


cdef inline bint is_blank(char character) noexcept nogil:
    return character == c" " or character == c"\t" or character == c"\r"


cdef class EntryParser:
    """Words are numbered in the order of the unigrams, and `spellings` lists them."""

    cdef unordered_map[string, int32_t] ids
    cdef string field
    cdef const char* cursor
    cdef readonly list spellings
    cdef readonly Py_ssize_t n_lines_read

    def __init__(self):
        self.spellings = []

    def parse(self, bytes text, int length):
        """The words, log10 p and backoff of each line that is not blank. A bad line raises ValueError."""
        cdef Py_ssize_t capacity = text.count(b"\n") + 1, n = 0
        words, log_probs, backoffs = np.empty((capacity, length), np.int32), np.empty(capacity), np.zeros(capacity)
        cdef int32_t[:, ::1] word_out = words
        cdef double[::1] log_prob_out = log_probs, backoff_out = backoffs
        cdef int column
        self.cursor = text
        for self.n_lines_read in range(capacity):
            if self.next_field():
                log_prob_out[n] = self.number()
                if not log_prob_out[n] < 0.01:  # IRSTLM rounds some a little above 0
                    raise ValueError(f"expected a log probability, found {self.field.decode('utf-8')[:40]!r}")
                for column in range(length):
                    if not self.next_field():
                        raise ValueError(f"expected {length} words, found {column}")
                    word_out[n, column] = self.word(length == 1)
                if self.next_field():
                    backoff_out[n] = self.number()
                    if isnan(backoff_out[n]) or backoff_out[n] > 100 or self.next_field():
                        raise ValueError(f"expected a {length}-gram and at most a backoff after it")
                n += 1
            self.cursor += 1
        return words[:n], log_probs[:n], backoffs[:n]

    cdef bint next_field(self) except -1:
        while is_blank(self.cursor[0]):
            self.cursor += 1
        cdef const char* start = self.cursor
        while self.cursor[0] and self.cursor[0] != c"\n" and not is_blank(self.cursor[0]):
            self.cursor += 1
        self.field.assign(start, self.cursor - start)
        return self.cursor != start

    cdef double number(self) except? -1:
        cdef char* end
        try:
            value = PyOS_string_to_double(self.field.c_str(), &end, NULL)  # unlike strtod, deaf to the locale
        except ValueError:
            return NAN
        return NAN if end[0] else value

    cdef int32_t word(self, bint may_be_new) except -1:
        found = self.ids.find(self.field)
        if found != self.ids.end():
            return dereference(found).second
        spelling = self.field.decode("utf-8")
        if not may_be_new:
            raise ValueError(f"{spelling[:40]!r} is not among the unigrams")
        self.ids[self.field] = len(self.spellings)
        self.spellings.append(spelling)
        return len(self.spellings) - 1


cdef inline uint8_t* print_number(uint8_t* out, double value) noexcept nogil:
    cdef uint64_t units = <uint64_t>(fabs(value) * <double>SCALE + 0.5)
    cdef uint64_t rest = units // (10 * <uint64_t>SCALE)
    cdef int place, point = 1
    if value < 0 and units:
        out[0] = c"-"
        out += 1
    while rest:
        rest //= 10
        point += 1
    for place in range(point + DECIMALS, -1, -1):
        if place != point:
            out[place] = c"0" + units % 10
            units //= 10
    out[point] = c"."
    out += point + DECIMALS
    while out[0] == c"0":
        out -= 1
    return out if out[0] == c"." else out + 1


def print_entries(
    const int32_t[:, ::1] words,
    const double[::1] log_probs,
    const double[::1] backoffs,
    const uint8_t[::1] letters,
    const int64_t[::1] offsets,
):
    """One line for each row of words, which `letters` and `offsets` spell. `backoffs` may be None."""
    cdef Py_ssize_t row, column, size = words.shape[0] * (2 * NUMBER_BYTES + words.shape[1]) + 1
    cdef int32_t word
    cdef bint has_backoffs = backoffs is not None
    for row in range(words.shape[0]):
        for column in range(words.shape[1]):
            size += offsets[words[row, column] + 1] - offsets[words[row, column]]
    text = np.empty(size, np.uint8)
    cdef uint8_t[::1] view = text
    cdef uint8_t* out = &view[0]
    with nogil:
        for row in range(words.shape[0]):
            out = print_number(out, log_probs[row])
            for column in range(words.shape[1]):
                word = words[row, column]
                size = offsets[word + 1] - offsets[word]
                out[0] = c" " if column else c"\t"
                memcpy(out + 1, &letters[offsets[word]], size)
                out += size + 1
            if has_backoffs:
                out[0] = c"\t"
                out = print_number(out + 1, backoffs[row])
            out[0] = c"\n"
            out += 1
    return text[:out - &view[0]]
