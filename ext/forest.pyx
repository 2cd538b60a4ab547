"""Lazy k-best derivations (Huang and Chiang 2005, algorithm 3), without recursion, as forests can be very deep."""

cimport cython
from libc.string cimport memcpy
from libcpp.algorithm cimport pop_heap, push_heap, reverse

from csmt.ext.hashing cimport NONE, clear_index, entry, scramble

import numpy as np

cdef uint64_t HASH_BASE = 0xC2B2AE3D27D4EB4FULL


@cython.final
cdef class Forest:
    cdef void clear(self) noexcept nogil:
        self.nodes.clear()
        self.edges.clear()
        self.choices.clear()
        self.n_rankings = 0
        clear_index(&self.texts)

    cdef int32_t add_node(self, double best_score) except -1 nogil:
        """A node needs at least one edge, and `best_score` is the score of its best derivation."""
        self.nodes.push_back(NodeC(best_score, NONE, NONE))
        return self.nodes.size() - 1

    cdef int add_edge(self, int32_t head, EdgeC edge) except -1 nogil:
        edge.sibling = self.nodes[head].last_edge
        self.nodes[head].last_edge = self.edges.size()
        self.edges.push_back(edge)
        return 0

    cdef int collect(self, int32_t goal, int n_best, bint distinct) except -1 nogil:
        """Add a sentence to the results: the best derivations of `goal`, or none if it is NONE."""
        cdef int32_t rank, choice
        for rank in range(n_best if goal != NONE else 0):
            self.agenda.clear()
            self._awaits(goal, rank)
            while not self.agenda.empty():
                if self._found(self.agenda.back().first, self.agenda.back().second) != NONE:
                    self.agenda.pop_back()
                elif not self._advance(self.agenda.back().first, distinct and n_best > 1):
                    self.agenda.pop_back()
            choice = self._found(goal, rank)
            if choice == NONE:
                break
            self.scores.push_back(self.choices[choice].score)
            self._write_words(choice)
            self._write_steps(choice)
        self.sentence_ends.push_back(self.scores.size())
        return 0

    def take(self):
        """The results since the last call, as three (values, offsets) pairs.

        They are the scores of each sentence's derivations, best first; the words of each derivation; and the
        labels of each derivation's edges, tails before heads and first tails first.
        """
        labels = _array(self.labels.data(), self.labels.size(), np.int32).reshape(-1, LABEL_SIZE)
        results = (
            (_array(self.scores.data(), self.scores.size(), np.float64), _offsets(self.sentence_ends)),
            (_array(self.words.data(), self.words.size(), np.int32), _offsets(self.word_ends)),
            (labels, _offsets(self.step_ends)),
        )
        self.scores.clear()
        self.words.clear()
        self.labels.clear()
        return results

    cdef RankingC* _ranking(self, int32_t node) except NULL nogil:
        if self.nodes[node].ranking != NONE:
            return &self.rankings[self.nodes[node].ranking]
        if self.n_rankings == self.rankings.size():
            self.rankings.resize(self.n_rankings + 1)
        cdef RankingC* ranking = &self.rankings[self.n_rankings]
        self.nodes[node].ranking = self.n_rankings
        self.n_rankings += 1
        ranking.found.clear()
        ranking.queue.clear()
        ranking.unexpanded, ranking.is_complete = NONE, False

        cdef ChoiceC choice
        cdef int tail
        choice.edge, choice.ranks[0], choice.ranks[1] = self.nodes[node].last_edge, 0, 0
        while choice.edge != NONE:
            choice.score = self.edges[choice.edge].score
            for tail in range(self.edges[choice.edge].n_tails):
                choice.score += self.nodes[self.edges[choice.edge].tails[tail]].score
            self._enqueue(ranking, choice)
            choice.edge = self.edges[choice.edge].sibling
        return ranking

    cdef int _enqueue(self, RankingC* ranking, ChoiceC choice) except -1 nogil:
        ranking.queue.push_back(pair[double, int32_t](choice.score, self.choices.size()))
        push_heap(ranking.queue.begin(), ranking.queue.end())
        self.choices.push_back(choice)
        return 0

    cdef int32_t _found(self, int32_t node, int32_t rank) noexcept nogil:
        cdef int32_t ranking = self.nodes[node].ranking
        if ranking == NONE or <size_t>rank >= self.rankings[ranking].found.size():
            return NONE
        return self.rankings[ranking].found[rank]

    cdef int _awaits(self, int32_t node, int32_t rank) except -1 nogil:
        """Whether a derivation has yet to be looked for, in which case it goes on the agenda."""
        cdef int32_t ranking = self.nodes[node].ranking
        if self._found(node, rank) != NONE or (ranking != NONE and self.rankings[ranking].is_complete):
            return False
        self.agenda.push_back(pair[int32_t, int32_t](node, rank))
        return True

    cdef int _advance(self, int32_t node, bint distinct) except -1 nogil:
        """Take a step towards the node's next derivation. False if it has no more."""
        cdef RankingC* ranking = self._ranking(node)
        cdef ChoiceC choice, successor
        cdef const EdgeC* edge
        cdef int tail, first_tail
        cdef int32_t worse
        if ranking.unexpanded != NONE:
            choice = self.choices[ranking.unexpanded]
            edge = &self.edges[choice.edge]
            first_tail = choice.ranks[1] > 0  # gives each choice one predecessor
            for tail in range(first_tail, edge.n_tails):
                if self._awaits(edge.tails[tail], choice.ranks[tail] + 1):
                    return True
            for tail in range(first_tail, edge.n_tails):
                successor = choice
                successor.ranks[tail] += 1
                worse = self._tail(&successor, tail)
                if worse != NONE:
                    successor.score += self.choices[worse].score - self.choices[self._tail(&choice, tail)].score
                    self._enqueue(ranking, successor)
            ranking.unexpanded = NONE
        if ranking.queue.empty():
            ranking.is_complete = True
            return False

        cdef int32_t best = ranking.queue.front().second
        edge = &self.edges[self.choices[best].edge]
        for tail in range(edge.n_tails):
            if self._awaits(edge.tails[tail], self.choices[best].ranks[tail]):
                return True
        pop_heap(ranking.queue.begin(), ranking.queue.end())
        ranking.queue.pop_back()
        ranking.unexpanded = best
        cdef int32_t* same_text
        if distinct:  # at every node, or the goal could have exponentially many derivations of one text
            self._hash_text(&self.choices[best])
            same_text = entry(&self.texts, scramble(self.choices[best].text_hash) + node)
            if same_text[0] != NONE:
                return True
            same_text[0] = best
        ranking.found.push_back(best)
        return True

    cdef int32_t _tail(self, const ChoiceC* choice, int tail) noexcept nogil:
        return self._found(self.edges[choice.edge].tails[tail], choice.ranks[tail])

    cdef void _hash_text(self, ChoiceC* choice) noexcept nogil:
        cdef const EdgeC* edge = &self.edges[choice.edge]
        cdef const ChoiceC* part
        cdef uint64_t value, shift
        cdef uint32_t word
        cdef int at
        choice.text_hash, choice.text_shift = 0, 1
        for at in range(edge.n_leading + edge.n_words):
            word = _symbol(edge, at)
            if FIRST_GAP <= word <= SECOND_GAP:
                part = &self.choices[self._tail(choice, word - FIRST_GAP)]
                value, shift = part.text_hash, part.text_shift
            else:
                value, shift = scramble(word + 1ULL), HASH_BASE
            choice.text_hash = choice.text_hash * shift + value
            choice.text_shift *= shift

    cdef int _write_words(self, int32_t choice) except -1 nogil:
        cdef const EdgeC* edge
        cdef int64_t item
        cdef uint32_t word
        cdef int at
        self.pending.assign(1, ~choice)  # words as they are, choices complemented
        while not self.pending.empty():
            item = self.pending.back()
            self.pending.pop_back()
            if item >= 0:
                self.words.push_back(item)
                continue
            edge = &self.edges[self.choices[~item].edge]
            for at in range(edge.n_leading + edge.n_words - 1, -1, -1):
                word = _symbol(edge, at)
                if FIRST_GAP <= word <= SECOND_GAP:
                    self.pending.push_back(~self._tail(&self.choices[~item], word - FIRST_GAP))
                else:
                    self.pending.push_back(word)
        self.word_ends.push_back(self.words.size())
        return 0

    cdef int _write_steps(self, int32_t choice) except -1 nogil:
        """Walks heads first and last tails first, then reverses."""
        cdef size_t first = self.labels.size()
        cdef const EdgeC* edge
        cdef int at
        self.pending.assign(1, choice)
        while not self.pending.empty():
            choice = self.pending.back()
            self.pending.pop_back()
            edge = &self.edges[self.choices[choice].edge]
            if edge.label[0] >= 0:
                for at in range(LABEL_SIZE - 1, -1, -1):
                    self.labels.push_back(edge.label[at])
            for at in range(edge.n_tails):
                self.pending.push_back(self._tail(&self.choices[choice], at))
        reverse(self.labels.begin() + first, self.labels.end())
        self.step_ends.push_back(self.labels.size() // LABEL_SIZE)
        return 0


cdef inline uint32_t _symbol(const EdgeC* edge, int at) noexcept nogil:
    return FIRST_GAP + at if at < edge.n_leading else edge.words[at - edge.n_leading]


cdef _array(const void* data, size_t size, dtype):
    array = np.empty(size, dtype)
    cdef unsigned char[::1] raw = array.view(np.uint8)
    if size:
        memcpy(&raw[0], data, raw.shape[0])
    return array


cdef _offsets(vector[int64_t]& ends):
    """Row offsets from row ends, which are used up."""
    ends.insert(ends.begin(), 0)
    offsets = _array(ends.data(), ends.size(), np.int64)
    ends.clear()
    return offsets
