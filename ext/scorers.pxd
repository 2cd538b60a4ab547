"""The weighted language models of a search. Each is an automaton over words, word classes or bilingual words."""

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from csmt.ext.hashing cimport pair_key
from csmt.ext.lm cimport AutomatonC, advance, state_t

cdef enum:
    MAX_MODELS = 4
    MEMO_BITS = 13
    MEMO_SIZE = 1 << MEMO_BITS

cdef struct AnswerC:
    uint64_t query
    float score
    state_t next

cdef struct MemoC:
    AnswerC answers[<int>MEMO_SIZE]
    int64_t n_queries, n_misses

cdef struct ScorerC:
    AutomatonC automaton
    float weight
    const int32_t* classes  # NULL if the symbols are the words
    uint32_t n_classed
    bint is_bilingual
    MemoC* memo
    void* outside  # a Python function that stands in for the automaton, or NULL

cdef class Scorers:
    cdef ScorerC c[<int>MAX_MODELS]
    cdef int size
    cdef list models
    cdef vector[MemoC] memos


cdef inline uint32_t symbol_of(const ScorerC* scorer, uint32_t word) noexcept nogil:
    if scorer.classes == NULL:
        return word
    return scorer.classes[word] if word < scorer.n_classed else 0


cdef inline float _ask_outside(const ScorerC* scorer, state_t* state, uint32_t symbol) except? 1 with gil:
    score, state[0] = (<object>scorer.outside)(state[0], symbol)
    return score


cdef inline float score_symbol(ScorerC* scorer, state_t* state, uint32_t symbol) except? -1 nogil:
    """The weighted score of a symbol; moves the state. A search asks the same again and again, hence the memo."""
    cdef uint64_t query = pair_key(state[0], symbol)
    cdef AnswerC* answer = &scorer.memo.answers[(query * 0x9E3779B97F4A7C15ULL) >> (64 - MEMO_BITS)]
    scorer.memo.n_queries += 1
    if answer.query != query:
        scorer.memo.n_misses += 1
        if scorer.outside == NULL:
            answer.score = scorer.weight * advance(&scorer.automaton, state, symbol)
        else:
            answer.score = scorer.weight * _ask_outside(scorer, state, symbol)
        answer.query, answer.next = query, state[0]
    state[0] = answer.next
    return answer.score


cdef inline bint forgets_context(const ScorerC* scorer, state_t state, int n_words) noexcept nogil:
    """Whether the state after so many words of a phrase is the same whatever came before it."""
    return state < scorer.automaton.length_ends[min(n_words, scorer.automaton.order - 1)]
