"""Phrase training by forced alignment (Wuebker et al. 2010).

Each training pair is decoded into its own target, with a heuristic table that has forgotten that pair. The phrase
pairs of the best derivations are counted, and the rest are dropped.
"""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from csmt.arrays import Array, offsets_of, rank
from csmt.decoding.forced import force
from csmt.pipeline.assembling import STARTING_WEIGHTS
from csmt.pipeline.cooccurrence import Batch, Cooccurrences, phrase_hashes, salted
from csmt.pipeline.stages import Resources
from csmt.pipeline.views import merge_views
from csmt.progress import say
from csmt.tables.aligned import AlignedCorpus
from csmt.tables.building import TableRecipe
from csmt.tables.features import COUNTS
from csmt.tables.pairs import extract_instances, novel_instances
from csmt.tables.pruning import last_resorts, option_rows

SINGLETON_COST = 5.0  # in nats, for each word of a phrase pair that no other sentence gives

_PROBABILITIES = ("inverse_phrase", "phrase")
_BEAM = 50
_DISTORTION_LIMIT = 12  # the reference keeps the search small, and a pair that needs a longer jump would be lost
_SHARPNESS = 3.0  # a derivation counts in proportion to exp(this * its score)
_MIN_COUNT = 0.01


@dataclass(frozen=True)
class Forcing:
    n_best: int
    interpolation: int  # the heuristic probabilities' percentage


def with_counts(recipe: TableRecipe) -> TableRecipe:
    """That of the table to force with."""
    return replace(recipe, features=(*recipe.features, *COUNTS))


def forced_table(
    folder: Path,
    resources: Resources,
    table: Path,
    sources: list[Path],
    links: list[Path],
    target: Path,
    held_out: Path | None,
    recipe: TableRecipe,
    forcing: Forcing,
) -> None:
    """`table` was built by `with_counts(recipe)`."""
    corpus = Cooccurrences(table, merge_views(sources, links, target, held_out), len(sources), recipe.max_length)
    heuristic = corpus.table.options
    counts, n_aligned = np.zeros(len(heuristic)), 0
    count_batch = partial(_count, corpus, recipe, forcing.n_best)
    for options, shares, n_sentences in corpus.map(count_batch, "forcing alignments", resources.threads):
        counts[options] += shares
        n_aligned += n_sentences
    counts[counts < _MIN_COUNT] = 0
    columns = with_counts(recipe).features
    resorts = last_resorts(corpus.table, counts > 0, np.array([STARTING_WEIGHTS.get(name, 0) for name in columns]))
    counts[resorts] = _MIN_COUNT
    kept = np.flatnonzero(counts)

    scores = heuristic.scores[kept, : len(recipe.features)]
    given = np.unique(corpus.target_hashes[kept], return_inverse=True)[1], option_rows(corpus.table, kept)
    for name, phrases in zip(_PROBABILITIES, given, strict=True):
        if name in recipe.features:
            column = scores[:, recipe.features.index(name)]
            forced = np.log(counts[kept] / np.bincount(phrases, counts[kept])[phrases])
            column += (1 - forcing.interpolation / 100) * (forced - column)
    corpus.save_pruned(folder, kept, scores)
    share = n_aligned / (corpus.n_pairs * len(sources))
    say(f"forced alignment fitted {share:.1%} of the pairs, and kept {len(kept):,} of {len(counts):,} phrase pairs")


def _count(corpus: Cooccurrences, recipe: TableRecipe, n_best: int, batch: Batch) -> tuple[Array, Array, int]:
    """The options that a batch uses, their counts, and how many of its sentences have a derivation."""
    options = corpus.table.options.take(batch.options.values, batch.options.lengths)
    columns = dict(zip(with_counts(recipe).features, options.scores.T, strict=True))
    columns |= zip(_PROBABILITIES, leave_one_out(corpus, batch, recipe.max_length), strict=True)
    total = np.sum([STARTING_WEIGHTS.get(name, 0) * column for name, column in columns.items()], axis=0)
    matches = batch.matches.copy()
    matches["row"] = np.arange(len(matches))
    scores, used = force(
        replace(options, scores=total.astype(np.float32)[:, None]),
        matches,
        batch.node_offsets,
        batch.views.target,
        STARTING_WEIGHTS,
        _DISTORTION_LIMIT,
        recipe.reordering == "hierarchical",
        max(_BEAM, n_best),
        n_best,
    )
    sentences = scores.row_ids()
    behind = scores.values[scores.offsets[sentences]] - scores.values
    shares = np.exp(-_SHARPNESS * behind)
    shares /= np.bincount(sentences, shares)[sentences]
    distinct, ids = rank(batch.options.values[used.values])
    return distinct, np.bincount(ids, shares[used.row_ids()]), int(np.count_nonzero(scores.lengths))


def leave_one_out(corpus: Cooccurrences, batch: Batch, max_length: int) -> tuple[Array, Array]:
    """ln p(source | target) and ln p(target | source) of each fitting option, without its own pair's counts."""
    views, table, options = batch.views, corpus.table.options, batch.options.values
    aligned = AlignedCorpus.build(views.source, views.target, views.links)
    starts = np.arange(len(views.source.values), dtype=np.int32)
    own = extract_instances(aligned, starts, max_length, False)
    if views.is_novel is not None:
        own = novel_instances(own, starts, offsets_of(views.is_novel))
    own_keys = _keys(
        batch.pairs[aligned.sentence_ids[own["start"]]],
        phrase_hashes(views.source.values, own["start"], own["source_length"]),
        phrase_hashes(views.target.values, own["target_start"], own["target_length"]),
    )
    lengths, owners = batch.matches["length"], batch.options.row_ids()
    source_hashes = phrase_hashes(views.source.values, batch.matches["arc"] - lengths + 1, lengths)
    keys = _keys(batch.pairs[batch.sentences[owners]], source_hashes[owners], corpus.target_hashes[options])

    *counts, is_added = table.scores[options, -len(COUNTS) :].T
    # Augmentation adds pairs that are not extracted. One that fits is taken to come from here.
    joint, source, target = (
        total - _occurrences(wanted, held) - is_added
        for total, wanted, held in zip(counts, keys, own_keys, strict=True)
    )
    penalties = -SINGLETON_COST * (lengths[owners] + table.word_offsets[options + 1] - table.word_offsets[options])
    is_shared, joint = joint > 0, joint.clip(1)
    inverse, direct = (np.where(is_shared, np.log(joint / given.clip(joint)), penalties) for given in (target, source))
    return inverse, direct


def _keys(pairs: Array, sources: Array, targets: Array) -> list[Array]:
    """Hashes of a training pair with a phrase pair, with its source, and with its target."""
    return [salted(hashes, pairs) for hashes in (sources * np.uint64(3) ^ targets, sources, targets)]


def _occurrences(wanted: Array, held: Array) -> Array:
    held = np.sort(held)
    return np.searchsorted(held, wanted, side="right") - np.searchsorted(held, wanted)
