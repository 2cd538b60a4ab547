"""Turning lists of n-grams into linked levels, supplying the contexts and suffixes that pruning removed."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from csmt.arrays import Array, pack, rank
from csmt.lm.ngrams import Level, Ngrams, find_suffixes


@dataclass(frozen=True)
class Entries:
    """N-grams of one length in any order: a row of word ids for each, and natural logs."""

    words: Array
    log_probs: Array
    backoffs: Array


def link(sections: list[Entries]) -> Ngrams:
    """Every word must be among the unigrams. Added n-grams get the probability that backing off gives them."""
    ngrams = _link_contexts(sections, [])
    lacking = [ngrams.word_rows(n, np.flatnonzero(level.suffixes < 0)) for n, level in enumerate(ngrams.levels, 1)]
    if suffixes := [rows[:, start:] for rows in lacking if len(rows) for start in range(1, rows.shape[1])]:
        ngrams = _link_contexts(sections, suffixes)
    for below, level in pairwise(ngrams.levels):
        added = np.flatnonzero(np.isnan(level.log_probs))
        level.log_probs[added] = below.backoffs[level.contexts[added]] + below.log_probs[level.suffixes[added]]
    return ngrams


def _link_contexts(sections: list[Entries], extra_rows: list[Array]) -> Ngrams:
    """Number every prefix of every row. Those that are not entries get NaN as their log probability."""
    n_words = int(sections[0].words.max()) + 1
    tables = [section.words for section in sections] + extra_rows
    prefixes = [np.zeros(len(rows), np.int32) for rows in tables]
    levels: list[Level] = []
    for column, section in enumerate(sections):
        reaching = [index for index, rows in enumerate(tables) if rows.shape[1] > column]
        keys, ids = rank(np.concatenate([pack(prefixes[i], tables[i][:, column], n_words) for i in reaching]))
        for index in reaching:
            prefixes[index], ids = np.split(ids, [len(tables[index])])
        contexts, words = (part.astype(np.int32) for part in np.divmod(keys, n_words))
        log_probs, backoffs = np.full(len(keys), np.nan, np.float32), np.zeros(len(keys), np.float32)
        log_probs[prefixes[column]] = section.log_probs
        if section is not sections[-1]:
            backoffs[prefixes[column]] = section.backoffs
        levels.append(Level(contexts, words, find_suffixes(levels, contexts, words), log_probs, backoffs))
    return Ngrams(levels)
