"""Significance pruning (Johnson et al. 2007): drop the phrase pairs whose sides may well meet by chance."""

import math
from pathlib import Path

import numpy as np

from csmt.arrays import Array, find, group, pack
from csmt.pipeline.cooccurrence import Batch, Cooccurrences
from csmt.pipeline.stages import Resources
from csmt.pipeline.views import merge_views
from csmt.progress import say
from csmt.tables.building import TableRecipe
from csmt.tables.pruning import option_rows, row_options

_EPSILON = 0.01  # a pair must be more significant than one whose phrases occur once, and together
_NEGLIGIBLE = 1e-9


def significant_table(
    folder: Path,
    resources: Resources,
    table: Path,
    sources: list[Path],
    links: list[Path],
    target: Path,
    held_out: Path | None,
    recipe: TableRecipe,
) -> None:
    """Single source words keep all their options."""
    corpus = Cooccurrences(table, merge_views(sources, links, target, held_out), len(sources), recipe.max_length)
    whole = corpus.table
    limit = math.log(corpus.n_pairs) + _EPSILON
    is_kept = significance(*count_pairs_with(corpus, resources.threads), corpus.n_pairs) > limit
    is_kept[row_options(whole, whole.word_rows[whole.word_rows >= 0]).values] = True
    kept = np.flatnonzero(is_kept)
    corpus.save_pruned(folder, kept, whole.options.scores[kept])
    say(f"significance pruning kept {len(kept):,} of {len(is_kept):,} phrase pairs")


def count_pairs_with(corpus: Cooccurrences, threads: int) -> tuple[Array, Array, Array]:
    """For each option, how many training pairs hold both its phrases, its source, and its target."""
    options = corpus.table.options
    targets, target_ids = np.unique(corpus.target_hashes, return_inverse=True)

    def held(batch: Batch) -> list[Array]:
        pairs, found = batch.pairs[batch.sentences], find(targets, batch.targets.values)
        return [
            _once_a_pair(batch.options.values, pairs[batch.options.row_ids()]),
            _once_a_pair(batch.matches["row"], pairs),
            _once_a_pair(found[found >= 0], batch.pairs[batch.targets.row_ids()[found >= 0]]),
        ]

    joint, source, target = (
        np.zeros(size, np.int32) for size in (len(options), len(options.row_offsets), len(targets))
    )
    for all_ids in corpus.map(held, "counting phrases", threads):
        for counts, ids in zip((joint, source, target), all_ids, strict=True):
            np.add.at(counts, ids, np.int32(1))
    return joint, source[option_rows(corpus.table, np.arange(len(options)))], target[target_ids]


def _once_a_pair(ids: Array, pairs: Array) -> Array:
    n_pairs = int(pairs.max(initial=0)) + 1
    return group(pack(ids, pairs, n_pairs))[0] // n_pairs


def significance(joint: Array, source: Array, target: Array, total: int) -> Array:
    """-ln p in Fisher's exact test; 0 for phrases that meet no more often than chance would have it."""
    log_factorials = np.concatenate([[0], np.cumsum(np.log(np.arange(1, total + 1)))])
    above = np.flatnonzero(joint * float(total) > source * target.astype(float))
    both, only_source, only_target = joint[above], (source - joint)[above], (target - joint)[above]
    neither = total - both - only_source - only_target
    margins = (both + only_source, both + only_target, neither + only_source, neither + only_target)
    first = sum(log_factorials[n] for n in margins) - log_factorials[total]
    first -= sum(log_factorials[n] for n in (both, only_source, only_target, neither))

    # The tail is summed in units of its first term, which is its greatest.
    sums, terms, active, step = np.ones(len(above)), np.ones(len(above)), np.arange(len(above)), 0.0
    while len(active):
        terms *= (only_source[active] - step) * (only_target[active] - step)
        step += 1
        terms /= (both[active] + step) * (neither[active] + step)
        sums[active] += terms
        active, terms = active[terms > _NEGLIGIBLE], terms[terms > _NEGLIGIBLE]
    result = np.zeros(len(joint))
    result[above] = -first - np.log(sums)
    return result
