"""Phrase-based beam search, with a stack for each amount of source covered.

Hypotheses with the same coverage and the same last phrase edges form a group: they differ only in their language
model states, so a group works out its legal moves once for all of them. Each move waits at the stack that it leads
to. There the moves are made best first, against a threshold that rises as they go, and most are never made.
Groups and the hypotheses inside each are pruned apart (Zens and Ney 2008).

A hypothesis' score is kept net of the future cost that it has used up, so scores of one stack compare directly and
stay small on long lines. It comes in three: one for each orientation that the next phrase may take. Hypotheses can
then merge whatever their last phrase's forward reordering scores.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint64_t
from libcpp.algorithm cimport nth_element, sort
from libcpp.vector cimport vector

from csmt.ext.forest cimport Forest
from csmt.ext.hashing cimport NONE, IndexC, clear_index, entry, pair_key, scramble
from csmt.ext.lm cimport END_WORD, state_t
from csmt.ext.lookup cimport MatchC
from csmt.ext.options cimport DISCONTINUOUS, MONOTONE, N_ORIENTATIONS, SWAP, OptionC, Ranker, SymbolC, best_of
from csmt.ext.scorers cimport MAX_MODELS, ScorerC, forgets_context, score_symbol
from csmt.ext.spans cimport SentenceC, SpanC, distance, future, survey
from csmt.ext.trellis cimport ArrivalC, GapC, GroupC, HypothesisC, Trellis

cdef enum:
    EFFORT_BETWEEN_SIGNALS = 1 << 20

cdef struct MoveC:
    float priority
    float shift  # the span's score, the jump and the change in future cost
    float owed
    int32_t group, span, gap
    int32_t orientation

cdef struct ProspectC:  # a group of the stack being filled
    GroupC group
    MoveC move  # the first that led to it
    float possible[<int>N_ORIENTATIONS]  # 0 or minus infinity
    int32_t n_kept, kept_as


@cython.final
cdef class BeamSearch(Trellis):
    """Serves one thread at a time."""

    cdef float distortion_weight, owed_per_word, owed_per_jump
    cdef int32_t distortion_limit
    cdef bint is_hierarchical

    cdef size_t beam
    cdef float margin, group_margin

    cdef vector[vector[MoveC]] waiting  # a ring, indexed by stack

    cdef bint is_last
    cdef float threshold
    cdef size_t next_cut
    cdef vector[ProspectC] prospects
    cdef vector[HypothesisC] candidates
    cdef IndexC prospect_index, candidate_index
    cdef vector[float] priorities

    cdef int64_t checked_at
    cdef readonly int64_t n_moves, n_tried, n_made, n_merged, n_kept

    def __init__(
        self, Ranker ranker, float distortion_weight, int32_t distortion_limit, bint is_hierarchical, float jump_cost
    ):
        """`jump_cost` is how much worse the reordering scores of a jump tend to be than the best ones."""
        self.ranker, self.scorers, self.n_scorers = ranker, ranker.scorers.c, ranker.scorers.size
        self.distortion_weight, self.distortion_limit = distortion_weight, distortion_limit
        self.owed_per_word, self.owed_per_jump = max(distortion_weight, 0), jump_cost
        self.is_hierarchical = is_hierarchical

    def search(
        self,
        const unsigned char[::1] matched,
        const int64_t[::1] node_offsets,
        size_t beam,
        float margin,
        float group_margin,
        int n_best,
        bint distinct=True,
        const state_t[::1] begins=None,
    ):
        """Translate a batch, and return what `Forest.take` does. Steps are (match, option, orientation, jump).

        `begins` gives each sentence its own first state of the first model.
        """
        cdef const MatchC* matches = <const MatchC*>&matched[0] if matched.shape[0] else NULL
        cdef int32_t n_matches = matched.shape[0] // sizeof(MatchC), match = 0
        cdef Py_ssize_t at
        cdef bint has_begins = begins is not None
        self.beam, self.margin, self.group_margin, self.keeps_all = beam, margin, group_margin, n_best > 1
        self.forest = Forest()
        with nogil:
            for at in range(node_offsets.shape[0] - 1):
                match = self._read_sentence(matches, match, n_matches, node_offsets[at], node_offsets[at + 1] - 1)
                self._start(&begins[at] if has_begins else NULL)
                self.forest.clear()
                self.forest.collect(self.write_forest() if self._run() else NONE, n_best, distinct)
        return self.forest.take()

    cdef int32_t _read_sentence(
        self, const MatchC* matches, int32_t match, int32_t n_matches, int32_t first_node, int32_t last_node
    ) except -1 nogil:
        """Returns the first match of the next sentence."""
        cdef SpanC span
        self.ranker.tidy()
        self.sentence.end = last_node - first_node
        self.sentence.spans.clear()
        while match < n_matches and matches[match].start < last_node:
            self.ranker.rank(matches[match].row, &span.options)
            if span.options.end > span.options.first:
                span.start, span.end = matches[match].start - first_node, matches[match].end - first_node
                span.length, span.score, span.match = matches[match].length, matches[match].score, match
                self.sentence.spans.push_back(span)
            match += 1
        survey(&self.sentence, self.distortion_limit)
        return match

    cdef int _start(self, const state_t* begin) except -1 nogil:
        cdef HypothesisC empty
        cdef size_t at
        empty.best, empty.group, empty.last_arrival = 0, 0, NONE
        for at in range(N_ORIENTATIONS):
            empty.scores[at] = 0
        for at in range(MAX_MODELS):
            empty.states[at] = self.scorers[at].automaton.begin
        if begin != NULL:
            empty.states[0] = begin[0]
        self.hypotheses.assign(1, empty)
        self.gaps.assign(1, GapC(0, self.sentence.end))
        self.groups.assign(1, GroupC(0, 0, 1, 0, 1, 0, NONE, 0, 0, 0))
        self.arrivals.clear()
        while self.waiting.size() <= <size_t>self.sentence.longest_span:
            self.waiting.resize(max(<size_t>8, 2 * self.waiting.size()))
        for at in range(self.waiting.size()):
            self.waiting[at].clear()
        return 0

    cdef inline vector[MoveC]* _waiting_at(self, int32_t stack) noexcept nogil:
        return &self.waiting[stack & (self.waiting.size() - 1)]

    cdef int _run(self) except -1 nogil:
        """Whether the sentence has a translation, which is then the last hypothesis."""
        cdef int32_t stack
        cdef size_t group = 0
        if self.sentence.to_end[0] == -INFINITY:
            return False
        for stack in range(1, self.sentence.end + 1):
            while group < self.groups.size():
                self._propose_moves(group, stack - 1)
                group += 1
            self.is_last = stack == self.sentence.end
            if not self._waiting_at(stack).empty():
                self._fill_stack(self._waiting_at(stack))
                self._keep_survivors()
            if self.n_moves + self.n_tried - self.checked_at > EFFORT_BETWEEN_SIGNALS:
                self.checked_at = self.n_moves + self.n_tried
                with gil:
                    PyErr_CheckSignals()
        return self.sentence.end == 0 or group < self.groups.size()

    cdef int _propose_moves(self, int32_t group_id, int32_t stack) except -1 nogil:
        """Send each legal continuation of a group to the stack that it leads to."""
        cdef SentenceC* sentence = &self.sentence
        cdef const GroupC* group = &self.groups[group_id]
        cdef float[<int>N_ORIENTATIONS] best = [-INFINITY, -INFINITY, -INFINITY]
        cdef float score
        cdef int32_t at, orientation
        for at in range(group.first_hypothesis, group.end_hypothesis):
            for orientation in range(N_ORIENTATIONS):
                score = min(self.hypotheses[at].scores[orientation], self.hypotheses[at].best)
                best[orientation] = max(best[orientation], score)
        cdef int32_t skipped = 0  # covered words that finishing must jump over
        for at in range(group.first_gap + 1, group.end_gap):
            skipped += distance(sentence, self.gaps[at - 1].end, self.gaps[at].start)

        cdef int32_t first = self.gaps[group.first_gap].start, start, jump, back, n_jumps
        cdef const SpanC* span
        cdef GapC gap
        cdef MoveC move
        cdef double shift
        move.group = group_id
        for move.gap in range(group.first_gap, group.end_gap):
            gap = self.gaps[move.gap]
            for start in range(gap.start, min(gap.end, first + max(sentence.width, 1))):
                jump = distance(sentence, group.position, start)
                if jump > self.distortion_limit and start != first:
                    continue
                shift = future(sentence, gap.start, start) - future(sentence, gap.start, gap.end)
                if shift == -INFINITY:
                    continue
                shift -= self.distortion_weight * jump
                n_jumps = group.end_gap - group.first_gap - (start == gap.start)
                for move.span in range(sentence.leaving[start], sentence.leaving[start + 1]):
                    span = &sentence.spans[move.span]
                    if span.end > gap.end:
                        continue
                    back = 0
                    if start != first:
                        back = distance(sentence, first, span.end)
                        if back > self.distortion_limit:
                            continue
                        if span.end < gap.end or move.gap + 1 < group.end_gap:
                            back += span.length
                    move.shift = shift + future(sentence, span.end, gap.end) + span.score
                    if move.shift == -INFINITY:
                        continue
                    move.owed = -self.owed_per_word * (skipped + back) - self.owed_per_jump * n_jumps
                    move.orientation = (
                        MONOTONE if start == group.right else SWAP if span.end == group.left else DISCONTINUOUS
                    )
                    move.priority = best[move.orientation] + move.shift + move.owed + span.options.bound
                    self._waiting_at(stack + span.end - start).push_back(move)
        return 0

    cdef int _fill_stack(self, vector[MoveC]* moves) except -1 nogil:
        self.prospects.clear()
        self.candidates.clear()
        clear_index(&self.prospect_index)
        clear_index(&self.candidate_index)
        self.threshold, self.next_cut = -INFINITY, self.beam + 1
        self.n_moves += moves.size()

        # The best move sets a threshold that spares sorting most of the others.
        cdef MoveC* move = moves.data()
        cdef size_t at, best = 0, n_left = 0
        for at in range(moves.size()):
            if move[at].priority > move[best].priority:
                best = at
        self._make_move(&move[best])
        for at in range(moves.size()):
            move[n_left] = move[at]
            n_left += move[at].priority >= self.threshold and at != best
        sort(move, move + n_left, _is_sooner)
        for at in range(n_left):
            if move[at].priority < self.threshold:
                break
            self._make_move(&move[at])
        moves.clear()
        return 0

    cdef int32_t _prospect_after(self, const MoveC* move) except -1 nogil:
        cdef const GroupC* before = &self.groups[move.group]
        cdef const SpanC* span = &self.sentence.spans[move.span]
        cdef GapC gap = self.gaps[move.gap]
        cdef ProspectC prospect
        cdef GroupC* group = &prospect.group
        group.coverage = before.coverage ^ scramble(span.start + 1) ^ scramble(span.end + 1)
        group.position = 0 if self.is_last else span.end
        group.left = span.start if span.start > gap.start else NONE
        group.right = span.end if span.end < gap.end else NONE
        if self.is_hierarchical:  # orientation is to the whole covered block (Cherry et al. 2012)
            if group.left == NONE and move.gap > before.first_gap:
                group.left = self.gaps[move.gap - 1].end
            if group.right == NONE and move.gap + 1 < before.end_gap:
                group.right = self.gaps[move.gap + 1].start
        cdef uint64_t key = group.coverage + scramble(pair_key(group.position, group.left))
        cdef int32_t* known = entry(&self.prospect_index, key)
        if known[0] == NONE:
            known[0] = self.prospects.size()
            group.owed, group.best = 0 if self.is_last else move.owed, -INFINITY
            prospect.move, prospect.n_kept = move[0], 0
            prospect.possible[<int>MONOTONE] = 0 if group.right != NONE else -INFINITY
            prospect.possible[<int>SWAP] = 0 if group.left != NONE else -INFINITY
            prospect.possible[<int>DISCONTINUOUS] = 0
            self.prospects.push_back(prospect)
        return known[0]

    cdef int _make_move(self, const MoveC* move) except -1 nogil:
        """Extend the hypotheses of a group by the options of a span, as far as the thresholds allow."""
        cdef int32_t prospect_id = self._prospect_after(move)
        cdef const ProspectC* prospect = &self.prospects[prospect_id]
        cdef const GroupC* group = &self.groups[move.group]
        cdef const SpanC* span = &self.sentence.spans[move.span]
        cdef const OptionC* option
        cdef const HypothesisC* parent
        cdef HypothesisC child
        cdef ArrivalC arrival
        cdef float[<int>N_ORIENTATIONS] forward
        cdef float fixed, outlook, hoped, slack, floor = self._floor(prospect)
        cdef int at
        child.group, arrival.span, arrival.orientation = prospect_id, move.span, move.orientation
        for arrival.option in range(span.options.first, span.options.end):
            option = &self.ranker.options[arrival.option]
            if move.priority - move.owed - span.options.bound + option.bound < floor:
                break
            for at in range(N_ORIENTATIONS):
                forward[at] = prospect.possible[at] + (0 if self.is_last else option.forward[at])
            fixed = move.shift + option.score + option.backward[move.orientation]
            outlook = 0 if self.is_last else option.outlook
            hoped = fixed + option.hope + best_of(forward) + outlook
            for arrival.parent in range(group.first_hypothesis, group.end_hypothesis):
                parent = &self.hypotheses[arrival.parent]
                if parent.best + hoped < floor:
                    break
                slack = parent.scores[move.orientation] + hoped - floor
                if slack < 0:
                    continue
                self.n_tried += 1
                arrival.score = self._score_words(option, parent.states, child.states, slack)
                arrival.score += parent.scores[move.orientation] + fixed
                for at in range(N_ORIENTATIONS):
                    child.scores[at] = arrival.score + forward[at]
                child.best = best_of(child.scores) + outlook
                if child.best > floor:
                    self._admit(&child, &arrival)
                    floor = self._floor(prospect)
        return 0

    cdef inline float _floor(self, const ProspectC* prospect) noexcept nogil:
        if self.is_last and self.keeps_all:  # all merge here, and cost no further search
            return -INFINITY
        return max(self.threshold - prospect.group.owed, prospect.group.best - self.group_margin)

    cdef inline float _score_words(
        self, const OptionC* option, const state_t* before, state_t* after, float slack
    ) except? -1 nogil:
        """The language models' score, or minus infinity once it falls more than `slack` short of the hope."""
        cdef const SymbolC* run = &self.ranker.symbols[option.first_symbol]
        cdef ScorerC* scorer
        cdef state_t state
        cdef float score, total = 0
        cdef int model, at
        for model in range(self.n_scorers):
            scorer, state, score = &self.scorers[model], before[model], 0
            for at in range(option.n_words):
                score += score_symbol(scorer, &state, run[at].symbol)
                if model == 0 and at == 0 and option.first_hope - score > slack:
                    return -INFINITY
                if forgets_context(scorer, state, at + 1):
                    score += run[at].rest
                    state = run[option.n_words].symbol
                    break
            slack += score - run[option.n_words].rest
            if slack < 0:
                return -INFINITY
            if self.is_last:
                score += score_symbol(scorer, &state, END_WORD)
                state = 0
            total += score
            after[model] = state
            run += option.n_words + 1
        return total

    cdef inline int _admit(self, HypothesisC* child, ArrivalC* arrival) except -1 nogil:
        cdef uint64_t key = pair_key(child.group, child.states[0] if self.n_scorers else 0)
        cdef int at
        for at in range(1, self.n_scorers):
            key = scramble(key) + child.states[at]
        cdef int32_t* known = entry(&self.candidate_index, key)
        cdef HypothesisC* same
        cdef bint is_better = False
        if known[0] == NONE:
            self.n_made += 1
            known[0] = self.candidates.size()
            arrival.sibling, child.last_arrival = NONE, self.arrivals.size()
            self.candidates.push_back(child[0])
        else:
            self.n_merged += 1
            same = &self.candidates[known[0]]
            for at in range(N_ORIENTATIONS):
                is_better |= child.scores[at] > same.scores[at]
                same.scores[at] = max(same.scores[at], child.scores[at])
            if not (is_better or self.keeps_all):
                return 0
            same.best = max(same.best, child.best)
            arrival.sibling, same.last_arrival = same.last_arrival, self.arrivals.size()
        self.arrivals.push_back(arrival[0])

        cdef GroupC* group = &self.prospects[child.group].group
        if child.best > group.best:
            group.best = child.best
            if not (self.is_last and self.keeps_all):
                self.threshold = max(self.threshold, child.best + group.owed - self.margin)
        if self.candidates.size() >= self.next_cut:
            self._cut_to_beam()
        return 0

    cdef int _cut_to_beam(self) except -1 nogil:
        """Raise the threshold until about `beam` candidates pass."""
        cdef const ProspectC* prospect
        cdef size_t at
        self.priorities.clear()
        for at in range(self.candidates.size()):
            prospect = &self.prospects[self.candidates[at].group]
            if self.candidates[at].best >= self._floor(prospect):
                self.priorities.push_back(self.candidates[at].best + prospect.group.owed)
        if self.priorities.size() > self.beam:
            at = self.priorities.size() - self.beam
            nth_element(self.priorities.begin(), self.priorities.begin() + at, self.priorities.end())
            self.threshold = max(self.threshold, self.priorities[at])
        self.next_cut = self.candidates.size() + self.beam // 2 + 1
        return 0

    cdef int _keep_survivors(self) except -1 nogil:
        """Turn the prospects and candidates that pass into groups, each with its hypotheses best first."""
        if self.candidates.size() > self.beam:
            self._cut_to_beam()
        cdef HypothesisC* candidate
        cdef ProspectC* prospect
        cdef size_t at, n_left = 0, first_group = self.groups.size(), n_hypotheses = self.hypotheses.size()
        for at in range(self.candidates.size()):
            candidate = &self.candidates[at]
            prospect = &self.prospects[candidate.group]
            if (
                candidate.best + prospect.group.owed >= self.threshold
                and candidate.best >= prospect.group.best - self.group_margin
            ):
                prospect.n_kept += 1
                self.candidates[n_left] = candidate[0]
                n_left += 1
        self.n_kept += n_left
        for at in range(self.prospects.size()):
            prospect = &self.prospects[at]
            if prospect.n_kept:
                prospect.group.first_hypothesis = n_hypotheses
                n_hypotheses += prospect.n_kept
                prospect.group.end_hypothesis = n_hypotheses
                self._add_group(prospect)
        self.hypotheses.resize(n_hypotheses)
        for at in range(n_left):
            prospect = &self.prospects[self.candidates[at].group]
            self.candidates[at].group = prospect.kept_as
            self.hypotheses[prospect.group.first_hypothesis] = self.candidates[at]
            prospect.group.first_hypothesis += 1
        for at in range(first_group, self.groups.size()):
            candidate = self.hypotheses.data()
            sort(candidate + self.groups[at].first_hypothesis, candidate + self.groups[at].end_hypothesis, _is_better)
        return 0

    cdef int _add_group(self, ProspectC* prospect) except -1 nogil:
        cdef const SpanC* span = &self.sentence.spans[prospect.move.span]
        cdef GapC gap
        cdef int32_t at
        prospect.group.first_gap = self.gaps.size()
        for at in range(self.groups[prospect.move.group].first_gap, self.groups[prospect.move.group].end_gap):
            gap = self.gaps[at]
            if at != prospect.move.gap:
                self.gaps.push_back(gap)
                continue
            if gap.start < span.start:
                self.gaps.push_back(GapC(gap.start, span.start))
            if span.end < gap.end:
                self.gaps.push_back(GapC(span.end, gap.end))
        prospect.group.end_gap, prospect.kept_as = self.gaps.size(), self.groups.size()
        self.groups.push_back(prospect.group)
        return 0


cdef inline bint _is_sooner(const MoveC& one, const MoveC& other) noexcept nogil:
    return one.priority > other.priority


cdef inline bint _is_better(const HypothesisC& one, const HypothesisC& other) noexcept nogil:
    return one.best > other.best
