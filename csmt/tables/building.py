"""From an aligned corpus to a phrase table, a shard at a time: count every shard, then score every shard."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from csmt.arrays import Array, Ragged, narrow, offsets_of, ranges, sort_keys
from csmt.ext.extraction import link_masks
from csmt.parallel import map_shards
from csmt.progress import track
from csmt.storage import load_arrays, save_arrays
from csmt.tables.aligned import AlignedCorpus
from csmt.tables.features import COUNTS, FEATURES, MAX_DISCOUNTED_COUNT, Evidence, Side
from csmt.tables.numbering import PhraseIds, number_phrases
from csmt.tables.options import NO_IDS, NO_REORDERINGS, Options
from csmt.tables.pairs import Pairs, count_pairs, extract_instances, novel_instances, single_word_instances
from csmt.tables.reordering import reordering_scores
from csmt.tables.table import PhraseTable, index_shard, save_shards


@dataclass(frozen=True)
class TableRecipe:
    features: tuple[str, ...]
    max_length: int
    reordering: str  # "word", "hierarchical" or "none"
    augment: bool
    max_targets: int = 100


@dataclass
class TableBuilder:
    corpus: AlignedCorpus
    n_source_words: int
    recipe: TableRecipe
    n_shards: int
    scratch: Path
    contexts: Array | None = None  # the bilingual symbol of each target position
    is_novel: Array | None = None  # of each source position; a phrase with no novel word was counted elsewhere

    def build(self, folder: Path, threads: int) -> None:
        self._index_corpus()
        self._target_counts = np.zeros(self._n_targets, np.int32)
        self._n_with_count = np.zeros(MAX_DISCOUNTED_COUNT + 3, np.int64)
        shards = range(self.n_shards)
        for pairs in track(map_shards(self._count, shards, threads), "extracting phrases", len(shards)):
            np.add.at(self._target_counts, pairs.target_ids, pairs.counts)
            self._n_with_count += np.bincount(
                np.minimum(pairs.counts, MAX_DISCOUNTED_COUNT + 2), None, len(self._n_with_count)
            )
        del self._target_ids, self._starts
        scored = list(track(map_shards(self._score, shards, threads), "scoring phrases", len(shards)))
        save_shards(folder, scored)

    def _index_corpus(self) -> None:
        source, target, longest = self.corpus.source, self.corpus.target, self.recipe.max_length
        positions = np.arange(len(target.values), dtype=np.int32)
        targets = number_phrases(target.values, positions, np.minimum(target.remaining(), longest).astype(np.uint8))
        self._target_ids, self._n_targets = targets.ids, len(targets)
        self._source_room = np.minimum(source.remaining(), longest).astype(np.uint8)
        self._n_novel = None if self.is_novel is None else offsets_of(self.is_novel).astype(np.int32)
        shard_ids, order = sort_keys((source.values % self.n_shards).astype(np.int64))
        self._starts = Ragged.from_lengths(order.astype(np.int32), np.bincount(shard_ids, minlength=self.n_shards))

    def _count(self, shard: int) -> Pairs:
        corpus, recipe, starts = self.corpus, self.recipe, self._starts[shard]
        instances = extract_instances(corpus, starts, recipe.max_length, recipe.reordering == "hierarchical")
        if self._n_novel is not None:
            instances = novel_instances(instances, starts, self._n_novel)
        if recipe.augment:
            instances = np.concatenate([instances, single_word_instances(corpus, starts, instances)])
        sources = number_phrases(corpus.source.values, starts, self._source_room[starts])
        pairs = count_pairs(corpus, starts, instances, sources.ids, self._target_ids)
        save_arrays(self.scratch / f"pairs-{shard}", vars(pairs))
        save_arrays(self.scratch / f"sources-{shard}", vars(sources) | {"ids": NO_IDS})
        return pairs

    def _score(self, shard: int) -> Path:
        pairs = Pairs(**load_arrays(self.scratch / f"pairs-{shard}"))
        sources = PhraseIds(**load_arrays(self.scratch / f"sources-{shard}"))
        evidence = self._evidence(pairs)
        kept = best_of_each_source(pairs.source_ids, evidence, self.recipe.max_targets)
        trie, word_rows, followers, order, row_lengths = index_shard(
            sources, self.corpus.source.values, pairs.source_ids[kept], self.n_source_words
        )
        kept = kept[order]
        scores = np.empty((len(kept), len(self.recipe.features)), np.float32)
        for column, name in enumerate(self.recipe.features):
            scores[:, column] = (FEATURES | COUNTS)[name](evidence)[kept]
        folder = self.scratch / f"table-{shard}"
        PhraseTable(trie, word_rows, self._options(pairs.take(kept), scores, row_lengths), followers).save(folder)
        return folder

    def _options(self, pairs: Pairs, scores: Array, row_lengths: Array) -> Options:
        word_offsets = offsets_of(pairs.target_lengths)
        places = ranges(pairs.target_starts, pairs.target_lengths)
        masks = link_masks(self.corpus, pairs.source_starts, pairs.source_lengths, pairs.target_starts, word_offsets)
        reorderings, reordering_ids = NO_REORDERINGS, NO_IDS
        if self.recipe.reordering != "none":
            reorderings, reordering_ids = reordering_scores(pairs.orientations)
        return Options(
            row_offsets=narrow(offsets_of(row_lengths)),
            scores=scores,
            word_offsets=narrow(word_offsets),
            words=narrow(self.corpus.target.values.take(places)),
            links=narrow(masks),
            contexts=NO_IDS if self.contexts is None else narrow(self.contexts.take(places)),
            reordering_ids=narrow(reordering_ids),
            reorderings=reorderings,
        )

    def _evidence(self, pairs: Pairs) -> Evidence:
        source = Side(
            np.bincount(pairs.source_ids, pairs.counts)[pairs.source_ids],
            pairs.source_lengths,
            pairs.source_weights,
        )
        target = Side(
            self._target_counts[pairs.target_ids],
            pairs.target_lengths,
            pairs.target_weights,
        )
        is_added = (pairs.orientations[:, 0] | pairs.orientations[:, 1] | pairs.orientations[:, 2]) == 0
        return Evidence(pairs.counts, source, target, is_added, self._n_with_count)


def best_of_each_source(source_ids: Array, evidence: Evidence, limit: int) -> Array:
    """The pairs to keep: the most frequent, and among equals those with the best lexical weights."""
    crowded = np.flatnonzero(np.bincount(source_ids)[source_ids] > limit)
    lexical = evidence.source.lexical[crowded] + evidence.target.lexical[crowded]
    ranked = crowded[np.lexsort([-lexical, -evidence.counts[crowded], source_ids[crowded]])]
    is_kept = np.ones(len(source_ids), bool)
    is_kept[ranked[limit:][source_ids[ranked[limit:]] == source_ids[ranked[:-limit]]]] = False
    return np.flatnonzero(is_kept)
