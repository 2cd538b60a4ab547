"""The search of Morfessor Baseline (Creutz and Lagus 2002): resplit each word in two, recursively."""

from libc.math cimport lgamma, log
from libc.stdint cimport int32_t, int64_t, uint64_t
from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

cdef uint64_t BASE = 0x9E3779B97F4A7C15
cdef uint64_t MIXER = 0xBF58476D1CE4E5B9


cdef struct Node:
    int64_t count
    int32_t cut  # or 0 for a morph


cdef inline double n_log_n(double n) noexcept nogil:
    return n * log(n) if n > 0 else 0.0


cdef class SplitForest:
    """Every word's binary tree of splits. Equal strings share a node, so a split holds for all words at once.

    A string is a span of `letters`. What follows a cut is read `shift` further on, where the caller may have
    put another spelling of the same words.
    """

    cdef const int32_t[::1] letters
    cdef const double[::1] spelling_costs  # cumulative over `letters`
    cdef const int64_t[::1] offsets
    cdef int64_t shift
    cdef double end_cost
    cdef unordered_map[uint64_t, Node] nodes
    cdef int64_t n_words, n_tokens, n_morphs
    cdef double count_terms, lexicon_cost

    def __init__(self, letters, offsets, shift, spelling_costs, end_cost, const int64_t[::1] counts):
        self.letters, self.offsets, self.shift = letters, offsets, shift
        self.spelling_costs, self.end_cost = spelling_costs, end_cost
        cdef Py_ssize_t word
        for word in range(counts.shape[0]):
            self.n_words += counts[word]
            self.add(self.offsets[word], self.offsets[word + 1] - self.offsets[word], counts[word])

    cdef uint64_t key(self, int64_t start, int64_t length) noexcept nogil:
        cdef uint64_t key = 0
        cdef int64_t at
        for at in range(start, start + length):
            key = (key + self.letters[at] + 1) * BASE
            key = (key ^ (key >> 29)) * MIXER
        return key

    cdef inline int64_t after(self, int64_t start, int64_t cut) noexcept nogil:
        return start + cut + (self.shift if start < self.shift else 0)

    cdef int add(self, int64_t start, int64_t length, int64_t change) except -1 nogil:
        """Change the count of a string, and of all below it."""
        cdef uint64_t key = self.key(start, length)
        cdef Node* node = &self.nodes[key]
        cdef int64_t before = node.count, now = before + change, cut = node.cut, births
        if now:
            node.count = now
        else:
            self.nodes.erase(key)
        if cut:
            self.add(start, cut, change)
            return self.add(self.after(start, cut), length - cut, change)
        births = (now > 0) - (before > 0)
        self.n_tokens += change
        self.n_morphs += births
        self.count_terms += n_log_n(now) - n_log_n(before)
        self.lexicon_cost += births * (self.spelling_costs[start + length] - self.spelling_costs[start] + self.end_cost)
        return 0

    cdef int add_parts(self, int64_t start, int64_t length, int64_t cut, int64_t change) except -1 nogil:
        if not cut:
            return self.add(start, length, change)
        self.add(start, cut, change)
        return self.add(self.after(start, cut), length - cut, change)

    cpdef double cost(self) noexcept:
        """The description length in nats: of the corpus, and of the morphs with their counts, in any order."""
        cdef double tokens = self.n_tokens, morphs = self.n_morphs
        cdef double corpus = n_log_n(tokens + self.n_words) - n_log_n(self.n_words) - self.count_terms
        cdef double counts = lgamma(tokens) - lgamma(morphs) - lgamma(tokens - morphs + 1)
        return corpus + counts + self.lexicon_cost - lgamma(morphs + 1)

    cdef int resplit(self, int64_t start, int64_t length) except -1:
        if length == 1:
            return 0
        cdef uint64_t key = self.key(start, length)
        cdef int64_t count = self.nodes[key].count, cut, best = 0
        cdef double cost, least = 0
        self.add(start, length, -count)
        for cut in range(length):
            self.add_parts(start, length, cut, count)
            cost = self.cost()
            self.add_parts(start, length, cut, -count)
            if not cut or cost < least - 1e-6:  # rounding must not decide a tie
                best, least = cut, cost
        self.add_parts(start, length, best, count)
        if best:
            self.nodes[key] = Node(count, best)
            self.resplit(start, best)
            self.resplit(self.after(start, best), length - best)
        return 0

    def improve(self, const int64_t[::1] words):
        """Resplit these words in turn."""
        cdef Py_ssize_t at
        for at in range(words.shape[0]):
            self.resplit(self.offsets[words[at]], self.offsets[words[at] + 1] - self.offsets[words[at]])

    cdef int collect(self, int64_t start, int64_t length, vector[int64_t]& lengths) except -1:
        cdef int64_t cut = self.nodes[self.key(start, length)].cut
        if not cut:
            lengths.push_back(length)
            return 0
        self.collect(start, cut, lengths)
        return self.collect(self.after(start, cut), length - cut, lengths)

    def morph_lengths(self, Py_ssize_t word):
        cdef vector[int64_t] lengths
        self.collect(self.offsets[word], self.offsets[word + 1] - self.offsets[word], lengths)
        return lengths
