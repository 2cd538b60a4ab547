cimport cython
from libc.math cimport INFINITY, expf, fabsf, logf
from libcpp.algorithm cimport nth_element, sort

from csmt.ext.forest cimport FIRST_GAP, SECOND_GAP
from csmt.ext.hashing cimport NONE, clear_index, entry
from csmt.ext.lm cimport END_WORD, state_t
from csmt.ext.scorers cimport ScorerC, score_symbol, symbol_of

import numpy as np

cdef size_t MAX_KEPT_OPTIONS = 1 << 18
# A phrase's first words are scored with no context, and the contexts that win are mostly better than none. These
# shares of their cost are forgiven when deciding whether to try an option.
cdef float OPTIMISM = 0.55
cdef float SECOND_OPTIMISM = 0.25


@cython.final
cdef class Ranker:
    """Serves one thread at a time."""

    def __init__(self, options, Scorers scorers, score_weights, reordering_weights, word_weight, phrase_weight, limit):
        self.arrays = [None, None]
        self.arrays[0] = _view_table(options, &self.tables[0])
        self.scorers = scorers
        self.score_weights, self.reordering_weights = score_weights, reordering_weights
        self.word_weight, self.phrase_weight, self.table_limit = word_weight, phrase_weight, limit

    def set_extras(self, options):
        """Take the options made for the next batch."""
        self.arrays[1] = _view_table(options, &self.tables[1])

    cdef void tidy(self) noexcept nogil:
        """Call between sentences, to keep memory flat."""
        if self.options.size() > MAX_KEPT_OPTIONS:
            self.options.clear()
            self.symbols.clear()
            self.words.clear()
            self.rankings.clear()
            clear_index(&self.known_rows)

    cdef int rank(self, int32_t row, RankedC* ranked) except -1 nogil:
        """This may move the options of earlier calls, so hold them by index."""
        if row >= self.tables[0].n_rows:
            return self._rank_anew(1, row - self.tables[0].n_rows, ranked)
        cdef int32_t known = entry(&self.known_rows, row)[0]
        if known != NONE:
            ranked[0] = self.rankings[known]
            return 0
        self._rank_anew(0, row, ranked)
        self.rankings.push_back(ranked[0])
        entry(&self.known_rows, row)[0] = self.rankings.size() - 1
        return 0

    cdef int choose(self, const TableC* table, int64_t row) except -1 nogil:
        """Leave in `order` the options of a row that pass the table limit."""
        cdef int64_t option, first = read(&table.row_offsets, row), end = read(&table.row_offsets, row + 1)
        cdef bint is_cut = 0 < self.table_limit < <size_t>(end - first)
        cdef float cost = 0
        self.order.clear()
        for option in range(first, end):
            if is_cut:
                cost = -self.own_score(table, option) - self._lm_score(table, option)
            self.order.push_back(pair[float, int32_t](cost, option))
        if is_cut:
            nth_element(self.order.begin(), self.order.begin() + self.table_limit, self.order.end())
            self.order.resize(self.table_limit)
        return 0

    cdef int _rank_anew(self, int which, int64_t row, RankedC* ranked) except -1 nogil:
        cdef const TableC* table = &self.tables[which]
        self.choose(table, row)
        cdef int64_t option
        cdef float cost
        cdef size_t at
        cdef int32_t first_id = self.tables[0].n_options if which else 0
        ranked.first, ranked.estimate = self.options.size(), -INFINITY
        for at in range(self.order.size()):
            option = self.order[at].second
            cost = self._add_option(table, option, first_id + option)
            ranked.estimate = max(ranked.estimate, cost)
        ranked.end = self.options.size()
        sort(self.options.begin() + ranked.first, self.options.end(), _is_better)
        ranked.bound = self.options[ranked.first].bound if self.order.size() else -INFINITY
        return 0

    cdef float own_score(self, const TableC* table, int64_t option) noexcept nogil:
        cdef size_t column, n_columns = self.score_weights.size()
        cdef int64_t n_words = read(&table.word_offsets, option + 1) - read(&table.word_offsets, option)
        cdef float score = self.phrase_weight - self.word_weight * n_words
        for column in range(n_columns):
            score += self.score_weights[column] * table.scores[option * n_columns + column]
        return score

    cdef float _lm_score(self, const TableC* table, int64_t option) except? -1 nogil:
        cdef ScorerC* scorer
        cdef state_t state
        cdef int64_t at
        cdef int model
        cdef float score = 0
        for model in range(self.scorers.size):
            scorer, state = &self.scorers.c[model], 0
            for at in range(read(&table.word_offsets, option), read(&table.word_offsets, option + 1)):
                if FIRST_GAP <= read(&table.words, at) <= SECOND_GAP:
                    state = 0
                else:
                    score += score_symbol(scorer, &state, _symbol_at(scorer, table, at))
        return score

    cdef float _add_option(self, const TableC* table, int64_t index, int32_t id) except? -1 nogil:
        """Returns the option's estimate."""
        cdef OptionC option
        cdef int64_t first = read(&table.word_offsets, index)
        cdef int at, model
        option.id, option.n_words = id, read(&table.word_offsets, index + 1) - first
        option.score, option.hope, option.first_hope = self.own_score(table, index), 0, 0
        option.outlook = 0
        option.first_symbol, option.first_word = self.symbols.size(), self.words.size()
        for at in range(option.n_words):
            self.words.push_back(read(&table.words, first + at))

        cdef const float* reordering
        for at in range(N_ORIENTATIONS):
            option.backward[at] = option.forward[at] = 0
        if table.reorderings != NULL:
            reordering = table.reorderings + 2 * N_ORIENTATIONS * read(&table.reordering_ids, index)
            for at in range(N_ORIENTATIONS):
                option.backward[at] = self.reordering_weights[at] * reordering[at]
                option.forward[at] = self.reordering_weights[N_ORIENTATIONS + at] * reordering[N_ORIENTATIONS + at]
        cdef float estimate = option.score + best_of(option.backward) + best_of(option.forward)
        option.bound = estimate

        cdef ScorerC* scorer
        cdef SymbolC* run
        cdef state_t state
        cdef float total, own, first_cost, second_cost, ending
        self.symbols.resize(self.symbols.size() + self.scorers.size * (option.n_words + 1))
        for model in range(self.scorers.size):
            scorer, state = &self.scorers.c[model], 0
            run = &self.symbols[option.first_symbol + model * (option.n_words + 1)]
            for at in range(option.n_words):
                run[at].symbol = _symbol_at(scorer, table, first + at)
                run[at].rest = score_symbol(scorer, &state, run[at].symbol)
            first_cost = _forgivable(scorer, run[0].rest) if option.n_words else 0
            second_cost = _forgivable(scorer, run[1].rest) if option.n_words > 1 else 0
            if model == 0 and option.n_words:
                option.first_hope = run[0].rest + OPTIMISM * first_cost
            total = 0
            for at in range(option.n_words - 1, -1, -1):
                own, run[at].rest = run[at].rest, total
                total += own
            run[option.n_words] = SymbolC(state, total + OPTIMISM * first_cost + SECOND_OPTIMISM * second_cost)
            if option.n_words and scorer.weight > 0:
                ending = expf(score_symbol(scorer, &state, END_WORD) / scorer.weight)
                option.outlook += scorer.weight * logf(max(1 - ending, 1e-3))
            option.hope += run[option.n_words].rest
            estimate += total
        option.bound += option.hope
        self.options.push_back(option)
        return estimate


cdef inline float _forgivable(const ScorerC* scorer, float score) noexcept nogil:
    """The size of a word's weighted score, up to what a context could plausibly make good."""
    return min(fabsf(score), 12 * fabsf(scorer.weight))


cdef inline uint32_t _symbol_at(const ScorerC* scorer, const TableC* table, int64_t at) noexcept nogil:
    return symbol_of(scorer, read(&table.contexts if scorer.is_bilingual else &table.words, at))


cdef inline bint _is_better(const OptionC& one, const OptionC& other) noexcept nogil:
    return one.bound > other.bound or (one.bound == other.bound and one.id < other.id)


cdef const void* _address(array) except? NULL:
    cdef const unsigned char[::1] raw = array.reshape(-1).view(np.uint8)
    return &raw[0] if raw.shape[0] else NULL


cdef ColumnC _column(array) except *:
    return ColumnC(_address(array), array.itemsize)


cdef _view_table(options, TableC* table):
    """Point `table` at the arrays of an `Options`, which is returned to be kept alive."""
    table.n_rows, table.n_options = len(options.row_offsets) - 1, len(options.scores)
    table.row_offsets, table.word_offsets = _column(options.row_offsets), _column(options.word_offsets)
    table.words, table.contexts = _column(options.words), _column(options.contexts)
    table.reordering_ids = _column(options.reordering_ids)
    table.scores = <const float*>_address(options.scores)
    table.reorderings = <const float*>_address(options.reorderings)
    return options
