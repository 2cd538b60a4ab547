cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from libcpp.algorithm cimport sort

from csmt.ext.forest cimport FIRST_GAP, SECOND_GAP
from csmt.ext.hashing cimport NONE, clear_index, entry
from csmt.ext.junctions cimport NO_TEXT, append_symbol, hope_for, reset_joiner
from csmt.ext.lm cimport state_t
from csmt.ext.options cimport TableC, read
from csmt.ext.scorers cimport score_symbol, symbol_of

cdef size_t MAX_KEPT = 1 << 21  # rules, or prefixes of one model
cdef float OPTIMISM = 0.38
cdef float DOUBT = 0.45  # the share of hopes that estimates leave out


@cython.final
cdef class Grammar:
    """`ranker` applies the table limit and the weights. Serves one thread at a time."""

    def __init__(self, Ranker ranker, float glue_score, float end_score):
        self.ranker, self.n_models = ranker, ranker.scorers.size
        self.glue_score, self.end_score = glue_score, end_score
        cdef int model
        for model in range(self.n_models):
            self.joiners[model].scorer = &ranker.scorers.c[model]
            self.joiners[model].optimism = OPTIMISM
        self._reset()

    cdef int tidy(self) except -1 nogil:
        """Call between sentences, to keep memory flat."""
        cdef size_t size = self.rules.size()
        cdef int model
        for model in range(self.n_models):
            size = max(size, self.joiners[model].prefixes.size())
        return self._reset() if size > MAX_KEPT else 0

    cdef int _reset(self) except -1 nogil:
        cdef int model
        for model in range(self.n_models):
            reset_joiner(&self.joiners[model])
        self.rules.clear()
        self.ends.clear()
        self.rankings.clear()
        clear_index(&self.known_rows)

        self.ending, self.glue = RankedC(0, 1, 0, 0), RankedC(1, 2, self.glue_score, self.glue_score)
        self.words.assign(1, FIRST_GAP)
        self._add_rule(&self.ending, NONE, self.end_score, 0)
        self.words.push_back(SECOND_GAP)
        return self._add_rule(&self.glue, NONE, self.glue_score, 0)

    cdef int rank(self, int32_t row, RankedC* ranked) except -1 nogil:
        """This may move the rules of earlier calls, so hold them by index."""
        cdef bint is_extra = row >= self.ranker.tables[0].n_rows
        cdef const TableC* table = &self.ranker.tables[is_extra]
        cdef int32_t* known
        if is_extra:
            row -= self.ranker.tables[0].n_rows
        else:
            known = entry(&self.known_rows, row)
            if known[0] != NONE:
                ranked[0] = self.rankings[known[0]]
                return 0

        cdef size_t choice
        cdef int64_t option, at
        cdef int32_t first_word, first_id = self.ranker.tables[0].n_options if is_extra else 0
        ranked[0] = RankedC(self.rules.size(), 0, -INFINITY, -INFINITY)
        self.ranker.choose(table, row)
        for choice in range(self.ranker.order.size()):
            option, first_word = self.ranker.order[choice].second, self.words.size()
            for at in range(read(&table.word_offsets, option), read(&table.word_offsets, option + 1)):
                self.words.push_back(read(&table.words, at))
            self._add_rule(ranked, first_id + option, self.ranker.own_score(table, option), first_word)
        ranked.end = self.rules.size()
        sort(self.rules.begin() + ranked.first, self.rules.end(), _is_better)
        if not is_extra:
            known[0] = self.rankings.size()
            self.rankings.push_back(ranked[0])
        return 0

    cdef int _add_rule(self, RankedC* ranked, int32_t id, float score, int32_t first_word) except -1 nogil:
        """Its symbols are the words from `first_word` on."""
        cdef RuleC rule = RuleC(score, id, NONE, first_word, self.words.size() - first_word, False)
        cdef const uint32_t* words = self.words.data() + first_word
        cdef JoinerC* joiner
        cdef state_t state
        cdef float hope = 0
        cdef int at, model, n_gaps = 0
        for at in range(rule.n_words):
            if _is_gap(words[at]):
                rule.is_swapped, n_gaps = n_gaps and words[at] == FIRST_GAP, n_gaps + 1
        if id != NONE:  # its own score counted the gaps as words
            rule.score += n_gaps * self.ranker.word_weight
        for model in range(self.n_models):
            joiner, state = &self.joiners[model], 0
            for at in range(rule.n_words):
                if _is_gap(words[at]):
                    state = 0
                    continue
                score = score_symbol(joiner.scorer, &state, symbol_of(joiner.scorer, words[at]))
                rule.score += score
                if at == 0 or _is_gap(words[at - 1]):
                    hope += hope_for(joiner, score)
        rule.score += hope
        ranked.bound, ranked.estimate = max(ranked.bound, rule.score), max(ranked.estimate, rule.score - DOUBT * hope)
        self.rules.push_back(rule)
        return 0

    cdef const EndsC* runs(self, RuleC* rule) except? NULL nogil:
        """Each model's ends of the words before, between and after a rule's gaps. Lasts until the next call."""
        cdef int32_t at, model, run
        cdef JoinerC* joiner
        if rule.first_ends == NONE:  # most rules are never tried
            rule.first_ends = run = self.ends.size()
            self.ends.resize(run + 3 * self.n_models, EndsC(NO_TEXT, 0))
            for at in range(rule.first_word, rule.first_word + rule.n_words):
                if _is_gap(self.words[at]):
                    run += self.n_models
                    continue
                for model in range(self.n_models):
                    joiner = &self.joiners[model]
                    append_symbol(joiner, &self.ends[run + model], symbol_of(joiner.scorer, self.words[at]))
        return self.ends.data() + rule.first_ends


cdef inline bint _is_gap(uint32_t word) noexcept nogil:
    return FIRST_GAP <= word <= SECOND_GAP


cdef inline bint _is_better(const RuleC& one, const RuleC& other) noexcept nogil:
    return one.score > other.score or (one.score == other.score and one.id < other.id)
