"""From an aligned corpus to a phrase table, a shard at a time: count every shard, then score every shard."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from csmt.arrays import Array, Ragged, offsets_of, ranges
from csmt.parallel import map_in_order
from csmt.progress import track
from csmt.storage import load_arrays, save_arrays
from csmt.tables.aligned import AlignedCorpus
from csmt.tables.features import FEATURES, MAX_DISCOUNTED_COUNT, Evidence, Side
from csmt.tables.numbering import PhraseIds, number_phrases
from csmt.tables.options import NO_IDS, NO_REORDERINGS, Options
from csmt.tables.pairs import Pairs, count_pairs, extract_instances, phrase_weights, single_word_instances
from csmt.tables.reordering import shared_scores
from csmt.tables.table import PhraseTable, build_shard, save_shards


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
        target = self.corpus.target
        positions = np.arange(len(target.values), dtype=np.int32)
        self._targets = number_phrases(target.values, positions, np.minimum(target.remaining(), self.recipe.max_length))
        self._source_room = np.minimum(self.corpus.source.remaining(), self.recipe.max_length).astype(np.uint8)
        self._n_novel = None if self.is_novel is None else offsets_of(self.is_novel)
        self._target_counts, self._target_partners = np.zeros((2, len(self._targets)), np.int32)
        self._n_with_count = np.zeros(MAX_DISCOUNTED_COUNT + 3, np.int64)
        shards = range(self.n_shards)
        for pairs in track(map_in_order(self._count, shards, threads), "extracting phrases", len(shards)):
            np.add.at(self._target_counts, pairs.target_ids, pairs.counts)
            np.add.at(self._target_partners, pairs.target_ids, np.int32(1))
            np.add.at(self._n_with_count, np.minimum(pairs.counts, len(self._n_with_count) - 1), 1)
        scored = list(track(map_in_order(self._score, shards, threads), "scoring phrases", len(shards)))
        save_shards(folder, [PhraseTable.load(shard) for shard in scored])

    def _count(self, shard: int) -> Pairs:
        corpus, recipe = self.corpus, self.recipe
        starts = np.flatnonzero(corpus.source.values % self.n_shards == shard).astype(np.int32)
        instances = extract_instances(corpus, starts, recipe.max_length, recipe.reordering == "hierarchical")
        if self._n_novel is not None:
            firsts = starts[instances["start"]]
            instances = instances[self._n_novel[firsts + instances["source_length"]] > self._n_novel[firsts]]
        if recipe.augment:
            instances = np.concatenate([instances, single_word_instances(corpus, starts, instances)])
        sources = number_phrases(corpus.source.values, starts, self._source_room[starts])
        pairs = count_pairs(corpus, starts, instances, sources, self._targets)
        save_arrays(self.scratch / f"pairs-{shard}", vars(pairs))
        save_arrays(self.scratch / f"sources-{shard}", vars(sources) | {"ids": NO_IDS})
        return pairs

    def _score(self, shard: int) -> Path:
        pairs = Pairs(**load_arrays(self.scratch / f"pairs-{shard}"))
        sources = PhraseIds(**load_arrays(self.scratch / f"sources-{shard}"))
        evidence = self._evidence(pairs, sources)
        kept = _best_of_each_source(pairs.source_ids, evidence, self.recipe.max_targets)
        scores = np.empty((len(kept), len(self.recipe.features)), np.float32)
        for column, name in enumerate(self.recipe.features):
            scores[:, column] = FEATURES[name](evidence)[kept]

        source_starts, target_starts = pairs.source_starts[kept], pairs.target_starts[kept]
        lengths = evidence.target.lengths[kept]
        places = Ragged.from_lengths(ranges(target_starts, lengths), lengths)
        has_reordering = self.recipe.reordering != "none"
        reorderings, ids = shared_scores(pairs.orientations[kept]) if has_reordering else (NO_REORDERINGS, NO_IDS)
        options = Options(
            row_offsets=NO_IDS,
            scores=scores,
            word_offsets=places.offsets,
            words=self.corpus.target.values[places.values],
            links=self.corpus.link_masks(source_starts, evidence.source.lengths[kept], target_starts, places),
            contexts=NO_IDS if self.contexts is None else self.contexts[places.values],
            reordering_ids=ids,
            reorderings=reorderings,
        )
        folder = self.scratch / f"table-{shard}"
        build_shard(sources, self.corpus.source.values, pairs.source_ids[kept], options, self.n_source_words).save(
            folder
        )
        return folder

    def _evidence(self, pairs: Pairs, sources: PhraseIds) -> Evidence:
        source_lengths, target_lengths = sources.lengths(pairs.source_ids), self._targets.lengths(pairs.target_ids)
        source = Side(
            np.bincount(pairs.source_ids, pairs.counts)[pairs.source_ids],
            np.bincount(pairs.source_ids)[pairs.source_ids],
            source_lengths,
            phrase_weights(self.corpus.source_weights, pairs.source_starts, source_lengths),
        )
        target = Side(
            self._target_counts[pairs.target_ids],
            self._target_partners[pairs.target_ids],
            target_lengths,
            phrase_weights(self.corpus.target_weights, pairs.target_starts, target_lengths),
        )
        is_added = (pairs.orientations[:, 0] | pairs.orientations[:, 1] | pairs.orientations[:, 2]) == 0
        return Evidence(pairs.counts, source, target, is_added, self._n_with_count)


def _best_of_each_source(source_ids: Array, evidence: Evidence, limit: int) -> Array:
    """The pairs to keep: the most frequent, and among equals those with the best lexical weights."""
    crowded = np.flatnonzero(evidence.source.n_partners > limit)
    lexical = evidence.source.lexical[crowded] + evidence.target.lexical[crowded]
    ranked = crowded[np.lexsort([-lexical, -evidence.counts[crowded], source_ids[crowded]])]
    is_kept = np.ones(len(source_ids), bool)
    is_kept[ranked[limit:][source_ids[ranked[limit:]] == source_ids[ranked[:-limit]]]] = False
    return np.flatnonzero(is_kept)
