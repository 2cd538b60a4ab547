"""Hierarchical search: a chart with a cell for each short span, and one for each prefix of the sentence (glue).

A first pass leaves out what the language models gain or lose at the edges of gaps. It tells how far the best
derivation through each cell falls short of the best of all, and that regret comes off the cell's margin. The second
pass fills each cell that has any left, from its best rules and items down, against a rising threshold.

Items of a cell are compared with an outlook: how well their first words follow the best items of the prefix before
the cell. That is exact for glue, and a good guess for the many rules that keep words in order.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, logf
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libcpp.algorithm cimport nth_element, sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from csmt.ext.forest cimport EdgeC, Forest
from csmt.ext.grammar cimport Grammar, RuleC
from csmt.ext.hashing cimport NONE, IndexC, clear_index, entry, pair_key, scramble
from csmt.ext.junctions cimport CLOSED, NO_TEXT, EndsC, JoinerC, cross, extend, hope_of
from csmt.ext.labels cimport Labels, LabelsC, fit, infer
from csmt.ext.lm cimport END_WORD, state_t
from csmt.ext.lookup cimport MatchC
from csmt.ext.options cimport RankedC
from csmt.ext.scorers cimport MAX_MODELS, score_symbol

cdef enum:
    PREFIX = 0  # in place of a length, for the cell of all the words so far
    N_CONTEXTS = 3  # so many items of a prefix give the outlook
    EFFORT_BETWEEN_SIGNALS = 1 << 20

# These were fitted on development sentences.
cdef float TRUST = 0.7  # in the outlook
cdef float WORST_OUTLOOK = 3  # in hopes lost, as the item may yet move away from that context
cdef float SLACK = 0.62  # the share of the margin by which parts may fall short of the threshold and still be joined
cdef float LAST_SLACK = 0.35  # the share of that which is left for a second gap
cdef float DETOUR = 0.3  # of the margin
cdef float DEPTH_COST = 1.15  # the slack shrinks by so much for each unit that the parts are below the best ones

cdef struct CellC:
    double inside, outside  # by the first pass
    int32_t last_use
    int32_t first_item, end_item

cdef struct UseC:  # the rules of one source side, laid over a cell's words
    int32_t first_rule, end_rule
    float score  # of the arcs
    float estimate
    int32_t gaps[2]  # cells, or NONE
    int32_t match
    int32_t sibling

cdef struct ItemC:
    double score
    float outlook  # a part of the score, until the item fills a gap
    EndsC ends[<int>MAX_MODELS]
    int32_t best_arrival  # the others follow it

cdef struct ArrivalC:  # one way to make an item
    double score
    int32_t use, rule
    int32_t tails[2]  # items, or NONE
    int32_t sibling


@cython.final
cdef class ChartSearch:
    """Serves one thread at a time."""

    cdef Grammar grammar
    cdef JoinerC* joiners
    cdef int n_models
    cdef int32_t max_span
    cdef Labels label_arrays
    cdef LabelsC labels
    cdef float fit_weight, mismatch_weight
    cdef Forest forest

    cdef size_t beam
    cdef float margin, regret_share, slack
    cdef float detour  # how much worse than an item's best a way to make it may be, for n-best lists
    cdef bint keeps_all

    cdef int32_t end, width, goal
    cdef vector[CellC] cells  # in an order in which they can be filled
    cdef vector[UseC] uses
    cdef vector[ItemC] items
    cdef vector[float] distributions  # for each item, that of its best derivation's label
    cdef vector[ArrivalC] arrivals

    cdef IndexC outlook_index
    cdef vector[float] outlooks

    cdef int32_t cell
    cdef int32_t before  # the prefix before the cell, or NONE
    cdef double threshold
    cdef float cell_margin
    cdef size_t next_cut
    cdef vector[pair[double, int32_t]] queue
    cdef vector[ItemC] candidates
    cdef IndexC candidate_index
    cdef vector[double] scores
    cdef vector[int32_t] nodes, agenda

    cdef int64_t checked_at
    cdef readonly int64_t n_tried, n_made, n_merged, n_kept

    def __init__(self, Grammar grammar, int32_t max_span, Labels labels=None, fit_weight=0, mismatch_weight=0):
        self.grammar, self.joiners, self.n_models, self.max_span = grammar, grammar.joiners, grammar.n_models, max_span
        self.label_arrays, self.fit_weight, self.mismatch_weight = labels, fit_weight, mismatch_weight
        if labels is not None:
            self.labels = labels.c

    def search(
        self,
        const unsigned char[::1] matched,
        const int64_t[::1] node_offsets,
        size_t beam,
        float margin,
        float regret_share,
        int n_best,
    ):
        """Translate a batch, and return what `Forest.take` does. Steps are (match, option); glue has none."""
        cdef const MatchC* matches = <const MatchC*>&matched[0] if matched.shape[0] else NULL
        cdef int32_t n_matches = matched.shape[0] // sizeof(MatchC), match, first_match, end_match = 0, width
        cdef Py_ssize_t at
        self.beam, self.margin, self.regret_share, self.slack = beam, margin, regret_share, SLACK * margin
        self.keeps_all, self.detour, self.forest = n_best > 1, DETOUR * margin, Forest()
        with nogil:
            for at in range(node_offsets.shape[0] - 1):
                first_match, width = end_match, self.max_span
                while end_match < n_matches and matches[end_match].start < node_offsets[at + 1]:
                    width = max(width, matches[end_match].end - matches[end_match].start)  # a copy may be longer
                    end_match += 1
                self._start(node_offsets[at + 1] - 1 - node_offsets[at], width)
                for match in range(first_match, end_match):
                    self._lay(matches, match, node_offsets[at])
                self.forest.clear()
                self.forest.collect(self._write_forest() if self._run() else NONE, n_best, True)
        return self.forest.take()

    cdef inline int32_t _cell(self, int32_t end, int32_t length) noexcept nogil:
        return end * (self.width + 1) + (self.width if length == PREFIX else length - 1)

    cdef int _start(self, int32_t end, int32_t width) except -1 nogil:
        self.grammar.tidy()
        self.end, self.width = end, min(width, end)
        self.goal = self._cell(end, PREFIX) + 1
        self.cells.assign(self.goal + 1, CellC(-INFINITY, -INFINITY, NONE, 0, 0))
        self.uses.clear()
        self.arrivals.clear()
        self.outlooks.clear()
        clear_index(&self.outlook_index)

        cdef ItemC empty
        cdef int model
        empty.score, empty.outlook, empty.best_arrival = 0, 0, NONE
        for model in range(self.n_models):
            empty.ends[model] = EndsC(CLOSED, self.joiners[model].scorer.automaton.begin)
        self.items.assign(1, empty)
        self.distributions.assign(self.labels.n_labels, 0)
        self.cells[self._cell(0, PREFIX)] = CellC(0, -INFINITY, NONE, 0, 1)
        return self._add_use(self.goal, &self.grammar.ending, 0, self.goal - 1, NONE, NONE)

    cdef int _lay(self, const MatchC* matches, int32_t match_id, int32_t first_node) except -1 nogil:
        """Add a use for each way in which the gaps at a match's edges can stretch."""
        cdef const MatchC* match = &matches[match_id]
        cdef RankedC rules
        if match.row < 0:
            return 0
        self.grammar.rank(match.row, &rules)
        if rules.first == rules.end:
            return 0
        cdef int32_t start = match.start - first_node, end = match.end - first_node
        cdef int32_t[4] gaps = [NONE, NONE, NONE, NONE]
        cdef int32_t n_gaps = 0, gap_start, gap_end
        cdef const MatchC* part = match
        while part.prefix != NONE:  # last symbols first
            gap_start, gap_end = matches[part.prefix].end, part.end - 1
            if part.arc >= 0 and gap_end > gap_start:
                gaps[1], gaps[0] = gaps[0], self._cell(gap_end - first_node, gap_end - gap_start)
                n_gaps += 1
            part = &matches[part.prefix]
        cdef bint leads = part.arc < 0, trails = match.arc < 0
        if leads:
            gaps[1], n_gaps = gaps[0], n_gaps + 1

        cdef int32_t before, after, room = self.max_span - (end - start)
        for before in range(leads, min(room, start) + 1 if leads else 1):
            if leads:
                gaps[0] = self._cell(start, before)
            for after in range(trails, min(room - before, self.end - end) + 1 if trails else 1):
                if trails:
                    gaps[n_gaps] = self._cell(end + after, after)
                self._add_use(
                    self._cell(end + after, before + end - start + after), &rules, match.score, gaps[0], gaps[1],
                    match_id,
                )
        return 0

    cdef inline int _add_use(
        self, int32_t cell, const RankedC* rules, float score, int32_t first_gap, int32_t second_gap, int32_t match
    ) except -1 nogil:
        cdef UseC use
        use.first_rule, use.end_rule, use.score, use.estimate = rules.first, rules.end, score, score + rules.estimate
        use.gaps[0], use.gaps[1], use.match, use.sibling = first_gap, second_gap, match, self.cells[cell].last_use
        self.cells[cell].last_use = self.uses.size()
        self.uses.push_back(use)
        return 0

    cdef int _run(self) except -1 nogil:
        """Whether the sentence has a translation."""
        cdef int32_t end, length
        for end in range(1, self.end + 1):
            for length in range(1, min(self.width, end) + 1):
                if self.cells[self._cell(end, length)].last_use != NONE:
                    self._add_use(
                        self._cell(end, PREFIX), &self.grammar.glue, 0, self._cell(end - length, PREFIX),
                        self._cell(end, length), NONE,
                    )
        self._estimate()
        cdef double regret, best = self.cells[self.goal].inside
        if best == -INFINITY:
            return False
        for self.cell in range(self.goal + 1):
            regret = best - self.cells[self.cell].inside - self.cells[self.cell].outside
            self.cell_margin = INFINITY if self.cell == self.goal else self.margin - self.regret_share * regret
            if self.cell_margin > 0 and self.cells[self.cell].last_use != NONE:
                self._fill()
        return True

    cdef void _estimate(self) noexcept nogil:
        """The first pass: Viterbi inside and outside scores."""
        cdef CellC* cells = self.cells.data()
        cdef const UseC* use
        cdef int32_t cell, at, gap
        cdef double score
        for cell in range(self.goal + 1):
            at = cells[cell].last_use
            while at != NONE:
                cells[cell].inside = max(cells[cell].inside, _inside(cells, &self.uses[at]))
                at = self.uses[at].sibling
        cells[self.goal].outside = 0
        for cell in range(self.goal, -1, -1):
            at = cells[cell].last_use
            if self.regret_share * (cells[self.goal].inside - cells[cell].inside - cells[cell].outside) > self.margin:
                continue
            while at != NONE:
                use = &self.uses[at]
                score, at = cells[cell].outside + _inside(cells, use), use.sibling
                for gap in range(_count(use.gaps) if score > -INFINITY else 0):
                    cells[use.gaps[gap]].outside = max(
                        cells[use.gaps[gap]].outside, score - cells[use.gaps[gap]].inside
                    )

    cdef int _fill(self) except -1 nogil:
        cdef const UseC* use
        cdef const CellC* filler
        cdef int32_t gap, at = self.cells[self.cell].last_use
        cdef double score
        self.queue.clear()
        while at != NONE:
            use = &self.uses[at]
            score = use.score + self.grammar.rules[use.first_rule].score
            for gap in range(_count(use.gaps)):
                filler = &self.cells[use.gaps[gap]]
                score += self.items[filler.first_item].score if filler.end_item > filler.first_item else -INFINITY
            if score > -INFINITY:
                self.queue.push_back(pair[double, int32_t](-score, at))
            at = use.sibling
        sort(self.queue.begin(), self.queue.end())

        cdef int32_t end = self.cell // (self.width + 1), length = self.cell % (self.width + 1) + 1
        self.before = self._cell(end - length, PREFIX) if length <= self.width and self.cell != self.goal else NONE
        if self.before != NONE and self.cells[self.before].first_item == self.cells[self.before].end_item:
            self.before = NONE
        self.candidates.clear()
        clear_index(&self.candidate_index)
        self.threshold, self.next_cut = -INFINITY, self.beam + 1
        for at in range(<int32_t>self.queue.size()):
            if self.slack - self.queue[at].first <= self.threshold:
                break
            self._apply(self.queue[at].second, -self.queue[at].first)
            if self.n_tried - self.checked_at > EFFORT_BETWEEN_SIGNALS:
                self.checked_at = self.n_tried
                with gil:
                    PyErr_CheckSignals()
        return self._keep_survivors()

    cdef int _apply(self, int32_t use_id, double top) except -1 nogil:
        """Combine a use's rules with the items in its gaps, in target order. `top` is the sum of the best parts."""
        cdef const UseC* use = &self.uses[use_id]
        cdef RuleC* rule
        cdef const EndsC* runs
        cdef const CellC* first
        cdef const CellC* second
        cdef const ItemC* items = self.items.data()
        cdef EndsC[<int>MAX_MODELS] partial, whole
        cdef ArrivalC arrival
        cdef int32_t one, other, n_gaps = _count(use.gaps), n_models = self.n_models
        cdef double with_rule, with_one, with_other, rule_drop, one_drop, other_drop, reach
        cdef float of_run, outlook
        cdef bint leads
        arrival.use, arrival.tails[0], arrival.tails[1] = use_id, NONE, NONE
        for arrival.rule in range(use.first_rule, use.end_rule):
            rule = &self.grammar.rules[arrival.rule]
            rule_drop = self.grammar.rules[use.first_rule].score - rule.score
            if top + self.slack - (1 + DEPTH_COST) * rule_drop <= self.threshold:
                break
            runs = self.grammar.runs(rule)
            leads = n_models and runs[0].left != NO_TEXT
            of_run = self._outlook(runs) if leads else 0
            with_rule = top - rule_drop + of_run
            if n_gaps == 0:
                self._admit(with_rule, of_run, runs, &arrival)
                continue
            first = &self.cells[use.gaps[rule.is_swapped]]
            reach = with_rule + self.slack - DEPTH_COST * rule_drop
            for one in range(first.first_item, first.end_item):
                one_drop = items[first.first_item].score - items[one].score
                if reach - (1 + DEPTH_COST) * one_drop <= self.threshold:
                    break
                arrival.tails[rule.is_swapped] = one
                with_one = with_rule - one_drop + self._join(runs, items[one].ends, runs + n_models, partial)
                outlook = items[one].outlook
                if leads:
                    with_one, outlook = with_one - outlook, of_run
                if n_gaps == 1:
                    self._admit(with_one, outlook, partial, &arrival)
                    continue
                second = &self.cells[use.gaps[1 - rule.is_swapped]]
                for other in range(second.first_item, second.end_item):
                    other_drop = items[second.first_item].score - items[other].score
                    with_other = with_one - other_drop
                    if (
                        with_other + LAST_SLACK * self.slack - DEPTH_COST * (rule_drop + one_drop + other_drop)
                        <= self.threshold
                    ):
                        break
                    arrival.tails[1 - rule.is_swapped] = other
                    with_other += self._join(partial, items[other].ends, runs + 2 * n_models, whole)
                    self._admit(with_other - items[other].outlook, outlook, whole, &arrival)
        return 0

    cdef inline float _join(
        self, const EndsC* before, const EndsC* filler, const EndsC* after, EndsC* whole
    ) except? -1 nogil:
        cdef float gain = 0
        cdef int model
        self.n_tried += 1
        for model in range(self.n_models):
            whole[model] = before[model]
            gain += cross(&self.joiners[model], &whole[model], filler[model])
            gain += cross(&self.joiners[model], &whole[model], after[model])
        return gain

    cdef inline const float* _distribution(self, int32_t item) noexcept nogil:
        return <const float*>NULL if item == NONE else &self.distributions[<size_t>item * self.labels.n_labels]

    cdef inline float _label_score(self, const ArrivalC* arrival) noexcept nogil:
        cdef int32_t option = self.grammar.rules[arrival.rule].id
        if option == NONE or arrival.tails[0] == NONE:
            return 0
        cdef float chance = fit(
            &self.labels, option, self._distribution(arrival.tails[0]), self._distribution(arrival.tails[1])
        )
        return self.fit_weight * logf(chance) if chance > 0 else -self.mismatch_weight

    cdef inline float _outlook(self, const EndsC* ends) except? -1 nogil:
        """How a text fares, beside its hope, after the best translations of the words before it."""
        if self.before == NONE:
            return 0
        cdef uint64_t key = self.before
        cdef int model
        for model in range(self.n_models):
            key = scramble(key + 1) + ends[model].left
        cdef int32_t* known = entry(&self.outlook_index, key)
        if known[0] != NONE:
            return self.outlooks[known[0]]
        cdef const CellC* before = &self.cells[self.before]
        cdef EndsC joined
        cdef int32_t item
        cdef float gain, best = 0
        for model in range(self.n_models):
            best -= WORST_OUTLOOK * hope_of(&self.joiners[model], ends[model].left)
        for item in range(before.first_item, min(before.end_item, before.first_item + N_CONTEXTS)):
            gain = self.items[item].score - self.items[before.first_item].score
            for model in range(self.n_models):
                joined = self.items[item].ends[model]
                gain += cross(&self.joiners[model], &joined, ends[model])
            best = max(best, gain)
        known[0] = self.outlooks.size()
        self.outlooks.push_back(TRUST * best)
        return self.outlooks.back()

    cdef inline int _admit(self, double score, float expected, const EndsC* ends, ArrivalC* arrival) except -1 nogil:
        """`score` includes an `expected` outlook, and `ends` have yet to be extended."""
        if score <= self.threshold:
            return 0
        if self.labels.n_labels:
            score += self._label_score(arrival)
            if score <= self.threshold:
                return 0
        cdef const RuleC* rule = &self.grammar.rules[arrival.rule]
        cdef const EndsC* runs = self.grammar.ends.data() + rule.first_ends
        cdef EndsC[<int>MAX_MODELS] whole
        cdef JoinerC* joiner
        cdef uint32_t left
        cdef int model, gap
        for model in range(self.n_models):
            joiner, left = &self.joiners[model], runs[model].left
            for gap in range(_count(arrival.tails)):
                left = extend(joiner, left, self.items[arrival.tails[gap ^ rule.is_swapped]].ends[model].left)
                left = extend(joiner, left, runs[(gap + 1) * self.n_models + model].left)
            whole[model] = EndsC(left, ends[model].right)
        cdef float outlook = self._ending(whole) if self.cell >= self.goal - 1 else self._outlook(whole)
        arrival.score = score - expected + outlook
        return self._add_candidate(whole, outlook, arrival) if arrival.score > self.threshold else 0

    cdef float _ending(self, const EndsC* ends) except? -1 nogil:
        """The outlook of a whole sentence, which the goal keeps."""
        cdef state_t state
        cdef float score = 0
        cdef int model
        for model in range(self.n_models):
            state = ends[model].right
            score += score_symbol(self.joiners[model].scorer, &state, END_WORD)
        return score

    cdef int _add_candidate(self, const EndsC* ends, float outlook, ArrivalC* arrival) except -1 nogil:
        cdef uint64_t key = 0
        cdef int model
        for model in range(self.n_models if self.cell != self.goal else 0):
            key = scramble(key) + pair_key(ends[model].left, ends[model].right)
        cdef int32_t* known = entry(&self.candidate_index, key)
        cdef ItemC* item
        self.n_merged += known[0] != NONE
        if known[0] == NONE:
            self.n_made += 1
            known[0] = self.candidates.size()
            self.candidates.resize(known[0] + 1)
            item = &self.candidates.back()
            item.score, item.outlook, item.best_arrival = -INFINITY, outlook, NONE
            for model in range(self.n_models):
                item.ends[model] = ends[model]
        item = &self.candidates[known[0]]
        if arrival.score > item.score:
            arrival.sibling = item.best_arrival if self.keeps_all else NONE
            item.score, item.best_arrival = arrival.score, self.arrivals.size()
        elif self.keeps_all and (arrival.score > item.score - self.detour or self.before == NONE):
            arrival.sibling = self.arrivals[item.best_arrival].sibling
            self.arrivals[item.best_arrival].sibling = self.arrivals.size()
        else:
            return 0
        self.arrivals.push_back(arrival[0])
        self.threshold = max(self.threshold, arrival.score - self.cell_margin)
        return self._cut_to_beam() if self.candidates.size() >= self.next_cut else 0

    cdef int _cut_to_beam(self) except -1 nogil:
        """Raise the threshold until about `beam` candidates pass."""
        cdef size_t at
        self.scores.clear()
        for at in range(self.candidates.size()):
            if self.candidates[at].score >= self.threshold:
                self.scores.push_back(self.candidates[at].score)
        if self.scores.size() > self.beam:
            at = self.scores.size() - self.beam
            nth_element(self.scores.begin(), self.scores.begin() + at, self.scores.end())
            self.threshold = self.scores[at]
        self.next_cut = self.candidates.size() + self.beam // 2 + 1
        return 0

    cdef int _keep_survivors(self) except -1 nogil:
        cdef CellC* cell = &self.cells[self.cell]
        cdef size_t at
        cell.first_item = self.items.size()
        for at in range(self.candidates.size()):
            if self.candidates[at].score >= self.threshold:
                self.items.push_back(self.candidates[at])
        sort(self.items.begin() + cell.first_item, self.items.end(), _is_better)
        self.items.resize(min(self.items.size(), cell.first_item + self.beam))
        cell.end_item = self.items.size()
        self.n_kept += cell.end_item - cell.first_item

        cdef const ArrivalC* best
        cdef int32_t item
        self.distributions.resize(self.items.size() * self.labels.n_labels)
        for item in range(cell.first_item, cell.end_item if self.labels.n_labels else 0):
            best = &self.arrivals[self.items[item].best_arrival]
            if self.grammar.rules[best.rule].id != NONE:
                infer(
                    &self.labels, self.grammar.rules[best.rule].id, self._distribution(best.tails[0]),
                    self._distribution(best.tails[1]), <float*>self._distribution(item),
                )
        return 0

    cdef int32_t _node(self, int32_t item) except -1 nogil:
        if self.nodes[item] == NONE:
            self.nodes[item] = self.forest.add_node(self.items[item].score)
            self.agenda.push_back(item)
        return self.nodes[item]

    cdef int32_t _write_forest(self) except -1 nogil:
        """Walk down from the last item, and return its node."""
        self.nodes.assign(self.items.size(), NONE)
        cdef int32_t item, at, tail, goal = self._node(self.items.size() - 1)
        cdef const ArrivalC* arrival
        cdef const RuleC* rule
        cdef EdgeC edge
        edge.n_leading = edge.label[2] = edge.label[3] = 0
        while not self.agenda.empty():
            item = self.agenda.back()
            self.agenda.pop_back()
            at = self.items[item].best_arrival
            if at == NONE:
                edge.score, edge.n_tails, edge.n_words, edge.label[0] = 0, 0, 0, NONE
                self.forest.add_edge(self.nodes[item], edge)
            while at != NONE:
                arrival = &self.arrivals[at]
                rule, at = &self.grammar.rules[arrival.rule], arrival.sibling
                edge.score, edge.n_tails = arrival.score, _count(arrival.tails)
                for tail in range(edge.n_tails):
                    edge.tails[tail] = self._node(arrival.tails[tail])
                    edge.score -= self.items[arrival.tails[tail]].score
                edge.words, edge.n_words = self.grammar.words.data() + rule.first_word, rule.n_words
                edge.label[0], edge.label[1] = self.uses[arrival.use].match, rule.id
                self.forest.add_edge(self.nodes[item], edge)
        return goal


cdef inline int _count(const int32_t* gaps) noexcept nogil:
    return (gaps[0] != NONE) + (gaps[1] != NONE)


cdef inline double _inside(const CellC* cells, const UseC* use) noexcept nogil:
    if use.gaps[0] == NONE:
        return use.estimate
    return use.estimate + cells[use.gaps[0]].inside + (0 if use.gaps[1] == NONE else cells[use.gaps[1]].inside)


cdef inline bint _is_better(const ItemC& one, const ItemC& other) noexcept nogil:
    return one.score > other.score
