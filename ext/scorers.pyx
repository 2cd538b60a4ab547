cimport cython

from csmt.ext.lm cimport Automaton

MAX_LANGUAGE_MODELS = MAX_MODELS

cdef state_t NO_SHORT_STATES = 0


@cython.final
cdef class Scorers:
    """Serves one thread at a time."""

    def __init__(self):
        self.models = []
        self.memos.resize(MAX_MODELS)

    @property
    def n_queries(self):
        return sum([self.memos[at].n_queries for at in range(self.size)])

    @property
    def n_misses(self):
        return sum([self.memos[at].n_misses for at in range(self.size)])

    def add(self, model, float weight, const int32_t[::1] classes=None, bint is_bilingual=False):
        """`model` is an Automaton, or a function (state, word) -> (ln p, state) whose state 1 follows <s>."""
        if self.size == MAX_MODELS:
            raise ValueError("too many language models")
        cdef ScorerC* scorer = &self.c[self.size]
        if isinstance(model, Automaton):
            scorer.automaton = (<Automaton>model).c
        else:
            scorer.outside = <void*>model
            scorer.automaton.begin, scorer.automaton.order, scorer.automaton.length_ends = 1, 1, &NO_SHORT_STATES
        if classes is not None:
            scorer.classes, scorer.n_classed = &classes[0], classes.shape[0]
        scorer.weight, scorer.is_bilingual, scorer.memo = weight, is_bilingual, &self.memos[self.size]
        cdef int at
        for at in range(MEMO_SIZE):
            scorer.memo.answers[at].query = <uint64_t>-1
        self.models.append((model, classes))
        self.size += 1
