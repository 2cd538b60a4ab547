"""What a language model adds when two texts are joined, knowing only their ends.

A text's right end is the automaton's state. Its left end is its longest prefix that is an n-gram of the model, as no
longer one can be the end of an n-gram either (Heafield et al. 2011). The word after that prefix only pays the backoffs
of the context, whichever word it is. Prefixes are numbered as they are met.

A text's score includes a hope: what its first word is expected to gain from a context. Joining settles it.
"""

from libc.math cimport fabsf
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from csmt.ext.hashing cimport NONE, IndexC, clear_index, entry, pair_key
from csmt.ext.lm cimport has_arc, known_word, state_t
from csmt.ext.scorers cimport AnswerC, ScorerC, forgets_context, score_symbol

cdef enum:
    NO_TEXT = 0
    CLOSED = 1
    CROSSING_BITS = 15

cdef struct EndsC:
    uint32_t left  # twice the prefix, plus CLOSED if the text goes on after it
    state_t right

cdef struct PrefixC:
    int32_t first_word, length
    state_t state
    float hope

cdef struct WordC:
    uint32_t symbol
    float score  # with no context before the prefix

cdef struct JoinerC:  # for one model
    ScorerC* scorer
    float optimism  # the share of its cost that a first word hopes to be forgiven
    vector[PrefixC] prefixes
    vector[WordC] words
    IndexC longer
    vector[AnswerC] crossings


cdef inline int reset_joiner(JoinerC* joiner) except -1 nogil:
    joiner.prefixes.assign(1, PrefixC(0, 0, 0, 0))
    joiner.words.clear()
    clear_index(&joiner.longer)
    joiner.crossings.assign(1 << CROSSING_BITS, AnswerC(<uint64_t>-1, 0, 0))
    return 0


cdef inline float hope_of(const JoinerC* joiner, uint32_t left) noexcept nogil:
    return joiner.prefixes[left >> 1].hope


cdef inline float hope_for(const JoinerC* joiner, float first_score) noexcept nogil:
    if joiner.scorer.automaton.order == 1:
        return 0
    return joiner.optimism * min(fabsf(first_score), 12 * fabsf(joiner.scorer.weight))


cdef inline int append_symbol(JoinerC* joiner, EndsC* ends, uint32_t symbol) except -1 nogil:
    if not ends.left & CLOSED:
        ends.left = _lengthened(joiner, ends.left, symbol)
    score_symbol(joiner.scorer, &ends.right, symbol)
    return 0


cdef inline float cross(JoinerC* joiner, EndsC* ends, EndsC following) except? -1 nogil:
    """Append a text, and return how much more the whole scores than the two parts.

    The left end stays that of the first part with words. Few texts are worth keeping, and only they need `extend`.
    """
    if following.left == NO_TEXT:
        return 0
    if ends.left == NO_TEXT:
        ends[0] = following
        return 0
    cdef uint64_t query = pair_key(ends.right, following.left)
    cdef AnswerC* answer = &joiner.crossings[(query * 0x9E3779B97F4A7C15ULL) >> (64 - CROSSING_BITS)]
    if answer.query != query:
        _cross(joiner, ends.right, following.left, answer)
        answer.query = query
    ends.right = following.right if following.left & CLOSED else answer.next
    return answer.score


cdef inline uint32_t extend(JoinerC* joiner, uint32_t left, uint32_t following) except? 0 nogil:
    """The left end of two texts together."""
    if left == NO_TEXT:
        return following
    if left & CLOSED or following == NO_TEXT:
        return left
    cdef PrefixC prefix = joiner.prefixes[following >> 1]
    cdef int at
    for at in range(prefix.length):
        if not left & CLOSED:
            left = _lengthened(joiner, left, joiner.words[prefix.first_word + at].symbol)
    return left | (following & CLOSED)


cdef inline int _cross(JoinerC* joiner, state_t state, uint32_t left, AnswerC* answer) except -1 nogil:
    """What a left end gains from a context, and the state after its prefix."""
    cdef const PrefixC* prefix = &joiner.prefixes[left >> 1]
    cdef const WordC* words = joiner.words.data() + prefix.first_word
    cdef ScorerC* scorer = joiner.scorer
    cdef int at
    answer.score = -prefix.hope
    for at in range(prefix.length):
        if forgets_context(scorer, state, at):
            state = prefix.state
            break
        answer.score += score_symbol(scorer, &state, words[at].symbol) - words[at].score
    answer.next = state
    while left & CLOSED and not forgets_context(scorer, state, prefix.length):
        answer.score += scorer.weight * scorer.automaton.cells[state].score
        state = scorer.automaton.cells[state].state
    return 0


cdef inline uint32_t _lengthened(JoinerC* joiner, uint32_t left, uint32_t symbol) except? 0 nogil:
    cdef PrefixC prefix = joiner.prefixes[left >> 1]
    cdef ScorerC* scorer = joiner.scorer
    symbol = known_word(&scorer.automaton, symbol)
    if prefix.length + 1 >= scorer.automaton.order or prefix.length and (
        forgets_context(scorer, prefix.state, prefix.length - 1) or not has_arc(&scorer.automaton, prefix.state, symbol)
    ):
        return left | CLOSED
    cdef int32_t* known = entry(&joiner.longer, pair_key(left, symbol))
    if known[0] != NONE:
        return known[0]

    cdef WordC word
    cdef int32_t at, first_word = joiner.words.size()
    for at in range(prefix.length):
        word = joiner.words[prefix.first_word + at]
        joiner.words.push_back(word)
    word = WordC(symbol, score_symbol(scorer, &prefix.state, symbol))
    joiner.words.push_back(word)
    if prefix.length == 0:
        prefix.hope = hope_for(joiner, word.score)
    known[0] = 2 * joiner.prefixes.size()
    joiner.prefixes.push_back(PrefixC(first_word, prefix.length + 1, prefix.state, prefix.hope))
    return known[0]
