"""Parsing and printing the n-gram lines of ARPA files."""

cimport cython
from libc.math cimport NAN, fabs, isnan
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcmp, memcpy
from libcpp.string cimport string
from libcpp.vector cimport vector

import numpy as np

cdef enum:
    DECIMALS = 7
    SCALE = 10_000_000
    NUMBER_BYTES = 24


cdef inline bint is_blank(char character) noexcept nogil:
    return character == c" " or character == c"\t" or character == c"\r"


@cython.final
cdef class EntryParser:
    """Words are numbered in the order of the unigrams, and `spellings` lists them."""

    cdef readonly list spellings
    cdef readonly Py_ssize_t n_lines_read
    cdef vector[string] words
    cdef vector[int32_t] slots  # an open-addressed table of indices into `words`
    cdef const char* field
    cdef const char* cursor  # the end of the field

    def __init__(self):
        self.spellings = []
        self.slots.assign(16, -1)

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
                    raise ValueError(f"expected a log probability, found {self.spelling()[:40]!r}")
                for column in range(length):
                    if not self.next_field():
                        raise ValueError(f"expected {length} words, found {column}")
                    word_out[n, column] = self.new_word() if length == 1 else self.known_word()
                if self.next_field():
                    backoff_out[n] = self.number()
                    if isnan(backoff_out[n]) or backoff_out[n] > 100 or self.next_field():
                        raise ValueError(f"expected a {length}-gram and at most a backoff after it")
                n += 1
            self.cursor += 1
        return words[:n], log_probs[:n], backoffs[:n]

    cdef bint next_field(self) noexcept:
        cdef const char* at = self.cursor
        while is_blank(at[0]):
            at += 1
        self.field = at
        while <uint8_t>at[0] > c" " or not (is_blank(at[0]) or at[0] == c"\n" or at[0] == 0):
            at += 1
        self.cursor = at
        return at != self.field

    cdef str spelling(self):
        return self.field[:self.cursor - self.field].decode("utf-8")

    cdef double number(self) except? -1:
        """The field's value, or NaN. Plain decimals are read here, several times as fast as by a general parser."""
        cdef const char* at = self.field + (self.field[0] == c"-")
        cdef double digits = 0, scale = 1
        if c"0" <= at[0] <= c"9" and at[1] == c".":
            digits = at[0] - c"0"
            at += 2
            while c"0" <= at[0] <= c"9" and scale < 1e14:
                digits = 10 * digits + (at[0] - c"0")
                scale *= 10
                at += 1
            if at == self.cursor:
                return -digits / scale if self.field[0] == c"-" else digits / scale
        try:
            return float(self.field[:self.cursor - self.field])
        except ValueError:
            return NAN

    cdef int32_t* slot(self, const char* word, size_t size) noexcept:
        """The slot that holds the word, or the free one where it belongs."""
        cdef uint64_t at = 0
        cdef size_t i
        for i in range(size):
            at = (at + <uint8_t>word[i]) * 0x9E3779B97F4A7C15ULL
        at >>= 32
        cdef int32_t* slot
        while True:
            slot = &self.slots[at & (self.slots.size() - 1)]
            if slot[0] < 0:
                return slot
            if self.words[slot[0]].size() == size and not memcmp(self.words[slot[0]].data(), word, size):
                return slot
            at += 1

    cdef int32_t known_word(self) except -1:
        cdef int32_t word = self.slot(self.field, self.cursor - self.field)[0]
        if word < 0:
            raise ValueError(f"{self.spelling()[:40]!r} is not among the unigrams")
        return word

    cdef int32_t new_word(self) except -1:
        cdef int32_t word, n_words = self.words.size()
        if 3 * self.words.size() > self.slots.size():
            self.slots.assign(2 * self.slots.size(), -1)
            for word in range(n_words):
                self.slot(self.words[word].data(), self.words[word].size())[0] = word
        cdef int32_t* slot = self.slot(self.field, self.cursor - self.field)
        if slot[0] >= 0:
            raise ValueError(f"{self.spelling()[:40]!r} is among the unigrams twice")
        self.spellings.append(self.spelling())
        self.words.push_back(string(self.field, self.cursor - self.field))
        slot[0] = n_words
        return n_words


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
