"""From a finished search to a forest. Only what leads to the last hypothesis is written."""

from csmt.ext.forest cimport EdgeC
from csmt.ext.hashing cimport NONE
from csmt.ext.lm cimport END_WORD
from csmt.ext.options cimport DISCONTINUOUS, OptionC
from csmt.ext.scorers cimport score_symbol
from csmt.ext.spans cimport SpanC, distance


cdef class Trellis:
    cdef int32_t _node(self, int32_t hypothesis, int32_t orientation) except -1 nogil:
        """The forest node for leaving a hypothesis in one orientation."""
        cdef int32_t key = hypothesis * N_ORIENTATIONS + orientation
        if self.nodes[key] == NONE:
            self.nodes[key] = self.forest.add_node(
                self.sentence.to_end[0] + self.hypotheses[hypothesis].scores[orientation]
            )
            self.agenda.push_back(key)
        return self.nodes[key]

    cdef int32_t write_forest(self) except -1 nogil:
        """Walk back from the last hypothesis, and return its node."""
        cdef int32_t last = self.hypotheses.size() - 1, key, orientation, at, best
        self.nodes.assign(self.hypotheses.size() * N_ORIENTATIONS, NONE)
        self.agenda.clear()
        cdef int32_t goal = self._node(last, DISCONTINUOUS)
        while not self.agenda.empty():
            key = self.agenda.back()
            self.agenda.pop_back()
            at = best = self.hypotheses[key // N_ORIENTATIONS].last_arrival
            orientation = NONE if key // N_ORIENTATIONS == last else key % N_ORIENTATIONS
            if at == NONE:
                self._add_first_edge(self.nodes[key])
                continue
            while at != NONE:
                if self.keeps_all:
                    self._add_edge(self.nodes[key], at, orientation)
                elif self._leaving_score(at, orientation) >= self._leaving_score(best, orientation):
                    best = at
                at = self.arrivals[at].sibling
            if not self.keeps_all:
                self._add_edge(self.nodes[key], best, orientation)
        return goal

    cdef float _leaving_score(self, int32_t arrival, int32_t orientation) noexcept nogil:
        if orientation == NONE:
            return self.arrivals[arrival].score
        return self.arrivals[arrival].score + self.ranker.options[self.arrivals[arrival].option].forward[orientation]

    cdef int _add_first_edge(self, int32_t head) except -1 nogil:
        cdef EdgeC edge
        cdef state_t state
        cdef int model
        edge.score, edge.n_tails, edge.n_leading, edge.n_words, edge.label[0] = self.sentence.to_end[0], 0, 0, 0, NONE
        for model in range(self.n_scorers if self.sentence.end == 0 else 0):
            state = self.hypotheses[0].states[model]
            edge.score += score_symbol(&self.scorers[model], &state, END_WORD)
        return self.forest.add_edge(head, edge)

    cdef int _add_edge(self, int32_t head, int32_t arrival_id, int32_t orientation) except -1 nogil:
        cdef const ArrivalC* arrival = &self.arrivals[arrival_id]
        cdef const OptionC* option = &self.ranker.options[arrival.option]
        cdef const SpanC* span = &self.sentence.spans[arrival.span]
        cdef const HypothesisC* parent = &self.hypotheses[arrival.parent]
        cdef EdgeC edge
        edge.score = <double>self._leaving_score(arrival_id, orientation) - parent.scores[arrival.orientation]
        edge.tails[0], edge.n_tails, edge.n_leading = self._node(arrival.parent, arrival.orientation), 1, 1
        edge.words, edge.n_words = self.ranker.words.data() + option.first_word, option.n_words
        edge.label[0], edge.label[1], edge.label[2] = span.match, option.id, arrival.orientation
        edge.label[3] = distance(&self.sentence, self.groups[parent.group].position, span.start)
        return self.forest.add_edge(head, edge)
