"""Parsing and printing the lines of Moses' text tables: `source ||| target ||| scores ||| links ||| anything`."""

cimport cython
from libc.math cimport exp, isfinite, log, logf
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdio cimport snprintf
from libc.stdlib cimport strtod
from libc.string cimport memcmp, strchr
from libcpp.string cimport string
from libcpp.vector cimport vector

from csmt.ext.hashing cimport NONE, IndexC, entry, scramble

import numpy as np

cdef enum:
    LOWEST_SCORE = -100
    MASK_BITS = 64


cdef inline uint64_t hash_bytes(const char* text, size_t size) noexcept nogil:
    cdef uint64_t value = size
    cdef size_t at
    for at in range(size):
        value = (value ^ (value >> 29) ^ <uint8_t>text[at]) * 0x9E3779B97F4A7C15ULL
    return value


cdef inline bint is_blank(char character) noexcept nogil:
    return character == c" " or character == c"\t" or character == c"\r"


cdef inline bint is_digit(char character) noexcept nogil:
    return c"0" <= character <= c"9"


cdef copy_out(const void* data, size_t n_items, dtype):
    return np.frombuffer((<const char*>data)[:n_items * np.dtype(dtype).itemsize] if n_items else b"", dtype)


@cython.final
cdef class Lexicon:
    """Numbers byte strings in the order that they come, starting from `first`."""

    cdef string letters
    cdef vector[size_t] offsets
    cdef IndexC index
    cdef int32_t first

    def __init__(self, int32_t first=0):
        self.first = first
        self.offsets.push_back(0)

    def __len__(self):
        return self.offsets.size() - 1

    def spellings(self):
        return [self.letters.data()[self.offsets[at]:self.offsets[at + 1]] for at in range(len(self))]

    def number_rows(self, const uint8_t[:, ::1] rows):
        ids = np.empty(rows.shape[0], np.int32)
        cdef int32_t[::1] out = ids
        cdef const char* row
        cdef Py_ssize_t at
        with nogil:
            for at in range(rows.shape[0]):
                row = <const char*>&rows[at, 0]
                out[at] = self.number(row, rows.shape[1], hash_bytes(row, rows.shape[1]))
        return ids

    cdef int32_t number(self, const char* text, size_t size, uint64_t key) except -1 nogil:
        cdef int32_t* known
        cdef size_t start
        while True:
            known = entry(&self.index, key)
            if known[0] == NONE:
                known[0] = self.offsets.size() - 1
                self.letters.append(text, size)
                self.offsets.push_back(self.letters.size())
            start = self.offsets[known[0]]
            if self.offsets[known[0] + 1] - start == size and not memcmp(self.letters.data() + start, text, size):
                return self.first + known[0]
            key += 1


@cython.final
cdef class TableParser:
    """Without lexicons it reads only keys and scores. A key is a 63-bit hash of a line's two phrases."""

    cdef readonly Py_ssize_t n_lines_read
    cdef Lexicon source_lexicon, target_lexicon
    cdef int n_scores
    cdef bint reads_words
    cdef const char* token
    cdef const char* cursor  # the end of the token
    cdef uint64_t key
    cdef vector[int32_t] sources, source_lengths, targets, target_lengths
    cdef vector[uint64_t] links, keys
    cdef vector[float] scores

    def __init__(self, int n_scores, Lexicon source_lexicon=None, Lexicon target_lexicon=None):
        self.n_scores, self.source_lexicon, self.target_lexicon = n_scores, source_lexicon, target_lexicon
        self.reads_words = source_lexicon is not None

    def parse(self, bytes text):
        """Arrays by name. `links` has a bit for each source position, for each target word. Raises ValueError."""
        cdef const char* end = <const char*>text + len(text)
        self.sources.clear()
        self.source_lengths.clear()
        self.targets.clear()
        self.target_lengths.clear()
        self.links.clear()
        self.keys.clear()
        self.scores.clear()
        self.cursor, self.n_lines_read = text, 0
        with nogil:
            while self.cursor < end:
                if self.next_token():
                    self.cursor = self.token
                    self.read_line()
                self.cursor = strchr(self.cursor, c"\n")
                self.cursor = end if self.cursor == NULL else self.cursor + 1
                self.n_lines_read += 1
        return {
            "keys": copy_out(self.keys.data(), self.keys.size(), np.int64),
            "scores": copy_out(self.scores.data(), self.scores.size(), np.float32).reshape(-1, self.n_scores),
            "sources": copy_out(self.sources.data(), self.sources.size(), np.int32),
            "source_lengths": copy_out(self.source_lengths.data(), self.source_lengths.size(), np.int32),
            "targets": copy_out(self.targets.data(), self.targets.size(), np.int32),
            "target_lengths": copy_out(self.target_lengths.data(), self.target_lengths.size(), np.int32),
            "links": copy_out(self.links.data(), self.links.size(), np.uint64),
        }

    cdef int read_line(self) except -1 nogil:
        self.key = 0
        cdef int n_source = self.read_phrase(self.source_lexicon, &self.sources)
        cdef int n_target = self.read_phrase(self.target_lexicon, &self.targets)
        self.keys.push_back(self.key >> 1)
        cdef int n_found = 0
        while self.next_in_field():
            self.scores.push_back(self.log_score())
            n_found += 1
        if n_found != self.n_scores:
            with gil:
                raise ValueError(f"expected {self.n_scores} scores, found {n_found}")
        if self.reads_words:
            self.source_lengths.push_back(n_source)
            self.target_lengths.push_back(n_target)
            self.links.resize(self.targets.size())
            while self.next_in_field():
                self.read_link(n_source, n_target)
        return 0

    cdef int read_phrase(self, Lexicon lexicon, vector[int32_t]* words) except -1 nogil:
        cdef uint64_t key
        cdef int length = 0
        while self.next_in_field():
            key = hash_bytes(self.token, self.cursor - self.token)
            self.key = scramble(self.key + key)
            if self.reads_words:
                words.push_back(lexicon.number(self.token, self.cursor - self.token, key))
            length += 1
        if self.token == self.cursor:
            with gil:
                raise ValueError("expected source ||| target ||| scores")
        self.key = scramble(self.key + 1)
        return length

    cdef float log_score(self) except? -1 nogil:
        """Plain decimals are read here, several times as fast as by strtod."""
        cdef const char* at = self.token
        cdef double value = 0, scale = 1
        if is_digit(at[0]):
            value = at[0] - c"0"
            at += 1
            if at[0] == c".":
                at += 1
                while is_digit(at[0]) and scale < 1e14:
                    value = 10 * value + (at[0] - c"0")
                    scale *= 10
                    at += 1
        if at == self.cursor:
            return logf(value / scale) if value else <float>LOWEST_SCORE
        value = strtod(self.token, <char**>&at)
        if at != self.cursor or not isfinite(value) or value < 0:
            with gil:
                raise ValueError(f"expected a probability, found {self.spelling()!r}")
        return max(log(value), <double>LOWEST_SCORE)

    cdef int read_link(self, int n_source, int n_target) except -1 nogil:
        cdef const char* at = self.token
        cdef int source = read_position(&at), target = NONE
        if at[0] == c"-":
            at += 1
            target = read_position(&at)
        if at != self.cursor or not (0 <= source < n_source and 0 <= target < n_target):
            with gil:
                raise ValueError(f"expected a link within {n_source} and {n_target} words, found {self.spelling()!r}")
        if source < MASK_BITS:
            self.links[self.links.size() - n_target + target] |= <uint64_t>1 << source
        return 0

    cdef inline bint next_token(self) noexcept nogil:
        cdef const char* at = self.cursor
        while is_blank(at[0]):
            at += 1
        self.token = at
        while <uint8_t>at[0] > c" " or not (is_blank(at[0]) or at[0] == c"\n" or at[0] == 0):
            at += 1
        self.cursor = at
        return at != self.token

    cdef inline bint next_in_field(self) noexcept nogil:
        return self.next_token() and (self.cursor - self.token != 3 or memcmp(self.token, b"|||", 3) != 0)

    cdef str spelling(self):
        return self.token[:self.cursor - self.token].decode("utf-8")[:40]


cdef inline int read_position(const char** at) noexcept nogil:
    cdef int value = 0 if is_digit(at[0][0]) else NONE
    while is_digit(at[0][0]) and value < 100_000_000:
        value = 10 * value + (at[0][0] - c"0")
        at[0] += 1
    return value


# Each printer gives a list with one field of each line, followed by a space.

def print_words(const int64_t[::1] words, const int64_t[::1] offsets, list spellings):
    cdef Py_ssize_t row, at
    cdef string text
    fields = []
    for row in range(offsets.shape[0] - 1):
        text.clear()
        for at in range(offsets[row], offsets[row + 1]):
            text.append(<const char*><bytes>spellings[words[at]])
            text.push_back(c" ")
        fields.append(<bytes>text)
    return fields


def print_probabilities(const float[:, ::1] logs):
    cdef Py_ssize_t row, column
    cdef string text
    cdef char[32] number
    fields = []
    for row in range(logs.shape[0]):
        text.clear()
        for column in range(logs.shape[1]):
            text.append(number, snprintf(number, sizeof(number), "%.7g ", exp(logs[row, column])))
        fields.append(<bytes>text)
    return fields


def print_links(const uint64_t[::1] masks, const int64_t[::1] offsets):
    cdef Py_ssize_t row, at
    cdef int source
    cdef string text
    cdef char[32] link
    fields = []
    for row in range(offsets.shape[0] - 1):
        text.clear()
        for at in range(offsets[row], offsets[row + 1]):
            source = 0
            while source < MASK_BITS and masks[at] >> source:
                if masks[at] >> source & 1:
                    text.append(link, snprintf(link, sizeof(link), "%d-%d ", source, <int>(at - offsets[row])))
                source += 1
        fields.append(<bytes>text)
    return fields
