# A backoff language model as an automaton: (state, word) -> (ln p, state). csmt/lm/automaton.py lays it out.

from libc.stdint cimport uint32_t, uint64_t

ctypedef uint32_t state_t

cdef enum:
    UNKNOWN_WORD = 0
    END_WORD = 2
    # A word's key is a one-to-one hash below 2^31. Headers and empty cells hold more, so they end every scan.
    KEY_MULTIPLIER = 0x4F1BBCDD
    KEY_MASK = 0x7FFFFFFF


cdef struct CellC:
    # As an arc, and as a state's header:
    uint32_t key  # the word's key; 2^31 plus the number of slots that keys are spread over
    float score  # ln p; the backoff
    state_t state  # where the arc leads; the state to back off to


cdef struct AutomatonC:
    const CellC* cells
    const state_t* length_ends  # a state holds at most k words if and only if state < length_ends[k]
    state_t begin  # the state after <s>; that of the empty context is 0
    uint32_t n_words
    int order


cdef inline uint32_t _key(uint32_t word) noexcept nogil:
    return (word * <uint32_t>KEY_MULTIPLIER) & <uint32_t>KEY_MASK


cdef inline const CellC* _scan(const CellC* header, uint32_t key) noexcept nogil:
    """The state's arc with this key, if it has one."""
    cdef const CellC* arc = header + 1 + ((<uint64_t>key * (header.key & <uint32_t>KEY_MASK)) >> 31)
    while arc.key < key:
        arc += 1
    return arc


cdef inline bint has_arc(const AutomatonC* lm, state_t state, uint32_t word) noexcept nogil:
    """Whether the words of a state other than 0, and this one, are an n-gram."""
    return _scan(lm.cells + state, _key(word)).key == _key(word)


cdef inline uint32_t known_word(const AutomatonC* lm, uint32_t word) noexcept nogil:
    return word if word < lm.n_words and lm.cells[1 + word].key == _key(word) else <uint32_t>UNKNOWN_WORD


cdef inline float advance(const AutomatonC* lm, state_t* state, uint32_t word) noexcept nogil:
    """Return ln p of the word, and move the state past it. A word that the model lacks counts as <unk>."""
    cdef const CellC* header
    cdef const CellC* arc
    cdef state_t context
    cdef uint32_t key
    cdef float backoff
    if word >= lm.n_words:
        word = UNKNOWN_WORD
    while True:
        key = _key(word)
        context = state[0]
        backoff = 0
        while context:
            header = lm.cells + context
            arc = _scan(header, key)
            if arc.key == key:
                state[0] = arc.state
                return backoff + arc.score
            backoff += header.score
            context = header.state
        arc = lm.cells + 1 + word
        if arc.key == key or word == UNKNOWN_WORD:
            state[0] = arc.state
            return backoff + arc.score
        word = UNKNOWN_WORD  # start again, as a model may hold longer n-grams with <unk>


cdef class Automaton:
    cdef AutomatonC c
    cdef readonly object arrays
