"""The phrase-based search, constrained to produce given references."""

from collections.abc import Mapping

import numpy as np

from csmt.arrays import Array, Ragged
from csmt.decoding.derivations import MATCH
from csmt.ext.beam import BeamSearch
from csmt.ext.lm import Automaton
from csmt.ext.options import Ranker
from csmt.ext.scorers import Scorers
from csmt.lm.automaton import compile_chains
from csmt.tables.options import NO_IDS, NO_REORDERINGS, REORDERING_FEATURES, Options

# Any source word may go untranslated at this cost, so that one odd word does not lose its whole sentence.
SKIP_COST = 6.0

_MARGIN = 2 * SKIP_COST
_OPTION = 1  # the column of a step


def force(
    options: Options,
    matches: Array,
    node_offsets: Array,
    references: Ragged,
    weights: Mapping[str, float],
    distortion_limit: int,
    is_hierarchical: bool,
    beam: int,
    n_best: int,
) -> tuple[Ragged, Ragged]:
    """The scores of each sentence's best derivations of its reference, if it has any, and the options of each.

    `matches` point to rows of `options`, whose one column of scores is weighted already.
    """
    chains, begins = compile_chains(references)
    scorers = Scorers()
    scorers.add(Automaton(chains), 1)
    reordering = [weights.get(name, 0) for name in REORDERING_FEATURES]
    ranker = Ranker(options, scorers, [1], reordering, weights["word_penalty"], weights["phrase_penalty"], 0)
    skip = np.full((1, 1), -SKIP_COST, np.float32)
    ranker.set_extras(
        Options(np.arange(2), skip, np.zeros(2, np.int64), NO_IDS, NO_IDS, NO_IDS, NO_IDS, NO_REORDERINGS)
    )
    matched = _with_skips(matches, node_offsets, len(options.row_offsets) - 1).tobytes()

    search = BeamSearch(ranker, weights["distortion"], distortion_limit, is_hierarchical, 0)
    found = search.search(matched, node_offsets, beam, _MARGIN, _MARGIN, n_best, distinct=False, begins=begins)
    scores, _, steps = (Ragged(*rows) for rows in found)
    used = steps.values[:, _OPTION]
    is_real = used < len(options)
    return scores, Ragged.from_lengths(used[is_real], np.bincount(steps.row_ids()[is_real], minlength=len(steps)))


def _with_skips(matches: Array, node_offsets: Array, row: int) -> Array:
    starts = np.delete(np.arange(node_offsets[-1]), node_offsets[1:] - 1)
    skips = np.zeros(len(starts), MATCH)
    skips["start"], skips["end"], skips["row"], skips["length"] = starts, starts + 1, row, 1
    matches = np.concatenate([matches, skips])
    return matches.take(np.argsort(matches["start"], kind="stable"))
