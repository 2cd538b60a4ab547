"""Laying n-grams out as the automaton that ext/lm.pxd reads, and back.

Everything is in one array of 12-byte cells. A state is the offset of a header, and its arcs follow in the order of
their keys, so that a lookup mostly touches one cache line. Many arcs are spread out so that each lies at or soon after
the slot that its key points to. A scan from that slot ends at the first greater key, so a miss is as quick as a hit.
The empty context comes first and has a cell for every word id. Longer contexts follow by length.
"""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from csmt.arrays import Array, Ragged, offsets_of, pack, sort_keys
from csmt.ext.lm import KEY_FACTOR
from csmt.lm.ngrams import Level, Ngrams, find_suffixes
from csmt.text.vocabulary import BEGIN, END

_KEY, _SCORE, _STATE = range(3)
_N_KEYS = _HEADER = 1 << 31
_EMPTY = (1 << 32) - 1
_MAX_SCANNED_ARCS = 4
_SLOTS_PER_ARC = 1.5


def compile_ngrams(ngrams: Ngrams) -> dict[str, Array]:
    """The arrays of an `Automaton`. A context that nothing extends and that costs nothing to leave gets no state."""
    levels = ngrams.levels
    end = int(levels[0].words[-1]) + 2
    length_ends = [end]
    arc_cells = [levels[0].words + 1]
    headers = []
    for level, longer in pairwise(levels):
        n_arcs = np.bincount(longer.contexts, minlength=len(level))
        n_slots = np.where(n_arcs > _MAX_SCANNED_ARCS, n_arcs * _SLOTS_PER_ARC, 0).astype(np.int64)
        slots, widths = _place_arcs(longer, n_arcs, n_slots)
        is_state = (n_arcs > 0) | (level.backoffs != 0)
        starts = (end + offsets_of(widths + is_state)).astype(np.uint32)
        arc_cells.append(starts[longer.contexts] + slots + 1)
        headers.append((is_state, starts[:-1][is_state], n_slots[is_state].astype(np.uint32)))
        length_ends.append(end := int(starts[-1]))

    cells = np.zeros((end + 1, 3), np.uint32)  # the spare cell ends the last state's scans
    cells[:, _KEY] = _EMPTY
    targets = np.zeros(1, np.uint32)  # for each n-gram, the state of its longest suffix that has one
    for index, (level, arcs) in enumerate(zip(levels, arc_cells, strict=True)):
        targets = targets[level.suffixes]
        if index < len(headers):
            is_state, states, n_slots = headers[index]
            _fill(cells, states, n_slots + _HEADER, level.backoffs[is_state], targets[is_state])
            targets[is_state] = states
        _fill(cells, arcs, _keys(level.words), level.log_probs, targets)
    return {"cells": cells, "length_ends": np.array(length_ends, np.uint32), "begin": cells[[1 + BEGIN], _STATE]}


def compile_chains(sentences: Ragged) -> tuple[dict[str, Array], Array]:
    """The arrays of an `Automaton` that accepts a sentence, at no cost, only from that sentence's state; and those."""
    words = np.insert(sentences.values, sentences.offsets[1:], END)
    first = int(words.max()) + 2
    states = first + 2 * np.arange(len(words))
    cells = np.zeros((first + 2 * len(words) + 1, 3), np.uint32)
    cells[:, _KEY] = _EMPTY
    impossible = np.array([-np.inf], np.float32)
    cells[states, _KEY], cells[states, _SCORE] = _HEADER, impossible.view(np.uint32)
    cells[states + 1, _KEY], cells[states + 1, _STATE] = _keys(words), np.where(words == END, 0, states + 2)
    # A search estimates from the empty context. There any word is free, and nothing looks like a sentence's end.
    cells[1 + END, :_STATE] = _keys(np.array([END]))[0], impossible.view(np.uint32)[0]
    arrays = {"cells": cells, "length_ends": np.array([first], np.uint32), "begin": np.zeros(1, np.uint32)}
    return arrays, states[sentences.offsets[:-1] + np.arange(len(sentences))].astype(np.uint32)


def _keys(words: Array, factor: int = KEY_FACTOR) -> Array:
    return words.astype(np.uint32) * np.uint32(factor) & np.uint32(_N_KEYS - 1)


def _place_arcs(arcs: Level, n_arcs: Array, n_slots: Array) -> tuple[Array, Array]:
    """Each arc's slot after its state's header, and how many cells each state's arcs take."""
    firsts = offsets_of(n_arcs)
    keys = _keys(arcs.words)
    order = np.argsort(pack(arcs.contexts, keys, _N_KEYS), kind="stable")  # quick, as the contexts are in order
    ranks = np.arange(len(arcs)) - firsts[arcs.contexts]
    # An arc goes to its own slot or just after the arc before, whichever is later: a running maximum in each state.
    floors = offsets_of(n_slots)[arcs.contexts]
    homes = keys[order] * n_slots[arcs.contexts] // _N_KEYS
    in_order = np.maximum.accumulate(homes - ranks + floors) - floors + ranks
    slots = np.empty(len(arcs), np.uint32)
    slots[order] = in_order
    widths = np.zeros_like(n_slots)
    widths[n_arcs > 0] = in_order[firsts[1:][n_arcs > 0] - 1] + 1
    return slots, np.maximum(widths, n_slots)


def _fill(cells: Array, at: Array, keys: Array, scores: Array, states: Array) -> None:
    for column, values in enumerate([keys, scores.view(np.uint32), states]):
        cells[at, column] = values


def to_ngrams(arrays: Mapping[str, Array]) -> Ngrams:
    """The inverse of `compile_ngrams`."""
    cells = arrays["cells"]
    scores = cells[:, _SCORE].view(np.float32)
    levels: list[Level] = []
    start = 1
    owners = np.zeros(1, np.int32)  # the n-gram of each state that has this many words
    for end in arrays["length_ends"].tolist():
        keys = cells[start:end, _KEY]
        at = np.flatnonzero(keys < _N_KEYS)
        n_headers = np.cumsum((keys >= _HEADER) & (keys != _EMPTY), dtype=np.int32)
        contexts = owners[n_headers[at] - 1]
        words = _keys(keys[at], pow(KEY_FACTOR, -1, _N_KEYS)).astype(np.int32)
        order = sort_keys(pack(contexts, words, int(arrays["length_ends"][0])))[1]
        at, words = at[order] + start, words[order]
        targets = cells[at, _STATE]
        is_state = targets >= end
        backoffs = np.where(is_state, scores[targets], 0)
        levels.append(Level(contexts, words, find_suffixes(levels, contexts, words), scores[at], backoffs))
        start, owners = end, np.flatnonzero(is_state).astype(np.int32)
    return Ngrams(levels)
