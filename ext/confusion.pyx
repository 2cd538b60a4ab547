"""Beam search through a union of confusion networks."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from csmt.ext.forest cimport EdgeC, Forest
from csmt.ext.hashing cimport NONE, IndexC, clear_index, entry, pair_key
from csmt.ext.lm cimport END_WORD, Automaton, advance, state_t

cdef enum:
    EMPTY = 0  # the word of an empty arc
    BEGIN_WORD = 1
    ROOT = 0  # the n-gram of no words

cdef struct PathC:
    double score
    int32_t ngram  # the longest known n-gram that it ends in
    state_t state  # of the outside language model
    int32_t node

cdef struct StepC:
    double score
    int32_t tail
    int32_t head  # an index into the paths that reach the next slot
    int32_t arc
    int32_t ngram


@cython.final
cdef class LatticeSearch:
    """One sentence's networks and n-grams, as csmt/combination lays them out. A word scores its longest n-gram."""

    cdef const int64_t[::1] networks, slots
    cdef const uint32_t[::1] words
    cdef const int32_t[::1] lm_words
    cdef const int32_t[::1] suffixes, shortened
    cdef const double[::1] arc_scores, ngram_scores
    cdef Automaton lm
    cdef bint has_lm
    cdef double lm_weight
    cdef IndexC children, merged
    cdef vector[PathC] paths, reached
    cdef vector[StepC] steps
    cdef vector[pair[double, int32_t]] ranking
    cdef Forest forest

    def __init__(self, networks, ngrams, arc_scores, ngram_scores):
        cdef const int32_t[::1] contexts = ngrams.contexts, last_words = ngrams.words
        cdef int32_t ngram
        self.networks, self.slots, self.words = networks.starts, networks.slots, networks.words
        self.suffixes, self.shortened = ngrams.suffixes, ngrams.shortened
        self.arc_scores, self.ngram_scores = arc_scores, ngram_scores
        for ngram in range(1, contexts.shape[0]):
            entry(&self.children, pair_key(contexts[ngram], last_words[ngram]))[0] = ngram
        self.forest = Forest()

    def use_lm(self, Automaton lm not None, lm_words, double weight):
        """`lm_words` holds the model's id for each word of the sentence."""
        self.lm, self.has_lm, self.lm_words, self.lm_weight = lm, True, lm_words, weight

    def run(self, size_t beam, int n_best):
        """The best distinct paths, as `Forest.take` gives them. A step's label is its arc and the n-gram it ends."""
        cdef int64_t network, slot
        cdef PathC start = PathC(0, ROOT, self.lm.c.begin if self.has_lm else 0, NONE)
        cdef vector[PathC] finished
        cdef double best
        cdef int32_t goal
        with nogil:
            self.forest.clear()
            start.ngram, start.node = self._extend(ROOT, BEGIN_WORD), self.forest.add_node(0)
            self._add_edge(start.node, StepC(0, NONE, NONE, NONE, ROOT))
            for network in range(self.networks.shape[0] - 1):
                self.paths.assign(1, start)
                for slot in range(self.networks[network], self.networks[network + 1]):
                    self._cross(slot)
                    self._prune(beam)
                finished.insert(finished.end(), self.paths.begin(), self.paths.end())
            best = finished[0].score
            for start in finished:
                best = max(best, start.score)
            goal = self.forest.add_node(best)
            for start in finished:
                self._add_edge(goal, StepC(0, start.node, NONE, NONE, ROOT))
            self.forest.collect(goal, n_best, True)
        return self.forest.take()

    cdef int32_t _extend(self, int32_t context, uint32_t word) except -1 nogil:
        """The longest known n-gram that ends in the word. Every word is a unigram."""
        cdef int32_t* longest = entry(&self.children, pair_key(context, word))
        cdef int32_t shorter
        if longest[0] != NONE:
            return longest[0]
        shorter = self._extend(self.suffixes[context], word)
        entry(&self.children, pair_key(context, word))[0] = shorter  # other networks will ask again
        return shorter

    cdef int _cross(self, int64_t slot) except -1 nogil:
        """Extend each path by each arc of a slot, merging those that the future cannot tell apart."""
        cdef PathC path, longer
        cdef StepC step
        cdef int32_t* known
        cdef int32_t arc
        cdef uint32_t word
        self.reached.clear()
        self.steps.clear()
        clear_index(&self.merged)
        for path in self.paths:
            for arc in range(self.slots[slot], self.slots[slot + 1]):
                word = self.words[arc]
                step = StepC(self.arc_scores[arc], path.node, NONE, arc, ROOT)
                longer = PathC(0, path.ngram, path.state, NONE)
                if word != EMPTY:
                    step.ngram = self._extend(path.ngram, word)
                    step.score += self.ngram_scores[step.ngram]
                    longer.ngram = self.shortened[step.ngram]
                    if self.has_lm:
                        step.score += self.lm_weight * advance(&self.lm.c, &longer.state, self.lm_words[word])
                longer.score = path.score + step.score
                known = entry(&self.merged, pair_key(longer.ngram, longer.state))
                if known[0] == NONE:
                    known[0] = self.reached.size()
                    self.reached.push_back(longer)
                step.head = known[0]
                self.reached[step.head].score = max(self.reached[step.head].score, longer.score)
                self.steps.push_back(step)
        return 0

    cdef int _prune(self, size_t beam) except -1 nogil:
        """Keep the best of the paths reached, and write them to the forest."""
        cdef size_t k
        cdef PathC* path
        cdef StepC step
        self.ranking.clear()
        for k in range(self.reached.size()):
            self.ranking.push_back(pair[double, int32_t](-self.reached[k].score, k))
        sort(self.ranking.begin(), self.ranking.end())
        self.paths.clear()
        for k in range(min(beam, self.ranking.size())):
            path = &self.reached[self.ranking[k].second]
            path.node = self.forest.add_node(path.score)
            self.paths.push_back(path[0])
        for step in self.steps:
            if self.reached[step.head].node != NONE:
                self._add_edge(self.reached[step.head].node, step)
        return 0

    cdef int _add_edge(self, int32_t head, StepC step) except -1 nogil:
        cdef EdgeC edge
        edge.score, edge.tails[0], edge.tails[1] = step.score, step.tail, NONE
        edge.n_tails = edge.n_leading = step.tail != NONE
        edge.n_words = step.arc != NONE and self.words[step.arc] > END_WORD
        edge.words = &self.words[step.arc] if edge.n_words else NULL
        edge.label[0], edge.label[1], edge.label[2], edge.label[3] = step.arc, step.ngram, 0, 0
        return self.forest.add_edge(head, edge)
