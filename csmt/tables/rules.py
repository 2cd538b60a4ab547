"""From rule occurrences to a table, a shard at a time: share out the counts, count, total the targets, score.

Sides are told apart by 62-bit hashes. Among 100 million, the chance that any two are confused is 0.1%.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from csmt.arrays import Array, Ragged, group, narrow, offsets_of, pack, rank
from csmt.parallel import map_in_order, map_shards
from csmt.progress import track
from csmt.storage import load_arrays, save_arrays
from csmt.tables.building import best_of_each_source
from csmt.tables.features import MAX_DISCOUNTED_COUNT, RULE_FEATURES, RuleEvidence, Side, whole_counts
from csmt.tables.labellings import count_labellings, save_labellings
from csmt.tables.numbering import number_phrases
from csmt.tables.options import FIRST_GAP, NO_IDS, NO_REORDERINGS, Options
from csmt.tables.pairs import first_maxima
from csmt.tables.rule_occurrences import FRAME, SOURCE, TARGET, Occurrences
from csmt.tables.table import PhraseTable, index_shard, save_shards

MAX_TARGETS = 100

_HASHES = 1 << 62


@dataclass
class RuleTableBuilder:
    occurrences: Occurrences
    n_source_words: int
    features: tuple[str, ...]
    n_shards: int
    scratch: Path
    labels: Array | None = None  # of each phrase pair

    def build(self, folder: Path, threads: int) -> None:
        def each_shard(step: Callable[[int], Any], label: str) -> Iterable[Any]:
            return track(map_shards(step, range(self.n_shards), threads), label, self.n_shards)

        n_rules = np.zeros(len(self.occurrences.pairs), np.float32)
        for frames in each_shard(lambda shard: self._occurrences(shard)[:, FRAME], "finding rules"):
            np.add.at(n_rules, frames, np.float32(1))
        self._shares = 1 / np.maximum(n_rules, 1)  # the rules of one frame share a count of 1
        self._n_with_count = np.sum(list(each_shard(self._count, "counting rules")), axis=0)
        self._total_targets(threads)
        scored = list(each_shard(self._score, "scoring rules"))
        save_shards(folder, scored)
        if self.labels is not None:
            save_labellings(folder, scored, int(self.labels.max(initial=0)) + 1)

    def _occurrences(self, shard: int) -> Array:
        return self.occurrences.of_shard(shard, self.n_shards)

    def _count(self, shard: int) -> Array:
        """Saves the distinct rules in order of source side. Returns how many have each count."""
        corpus, found = self.occurrences, self._occurrences(shard)
        source_ids = rank(corpus.hashes(found, SOURCE))[1]
        target_hashes, target_ids = rank(corpus.hashes(found, TARGET))
        members = group(pack(source_ids, 2 * target_ids + corpus.are_swapped(found), 2 * len(target_hashes)))[1]
        lexical = corpus.lexical(found, SOURCE) + corpus.lexical(found, TARGET)
        best = members.values[first_maxima(members.with_values(lexical[members.values]))]
        shares = members.with_values(self._shares[found[:, FRAME]][members.values])
        counts = shares.sums().astype(np.float32)
        rules = {"best": found[best], "source_ids": source_ids[best], "target_ids": target_ids[best], "counts": counts}
        save_arrays(self.scratch / f"rules-{shard}", rules)
        totals = np.bincount(rules["target_ids"], counts).astype(np.float32)
        save_arrays(self.scratch / f"targets-{shard}", {"hashes": target_hashes, "totals": totals})
        if self.labels is not None:
            labellings = count_labellings(np.append(self.labels, np.uint8(0))[found[members.values]], shares)
            save_arrays(self.scratch / f"labellings-{shard}", vars(labellings))
        n_bins = MAX_DISCOUNTED_COUNT + 3
        return np.bincount(np.minimum(whole_counts(counts), n_bins - 1), minlength=n_bins)

    def _total_targets(self, threads: int) -> None:
        """Sum each target side's counts over the shards, in place, for one range of hashes at a time."""
        folders = [self.scratch / f"targets-{shard}" for shard in range(self.n_shards)]
        hashes = [np.array(load_arrays(folder)["hashes"]) for folder in folders]
        self._target_totals = [np.array(load_arrays(folder)["totals"]) for folder in folders]
        bounds = [_HASHES * part // self.n_shards for part in range(self.n_shards + 1)]
        cuts = np.array([np.searchsorted(ordered, bounds) for ordered in hashes])

        def total(part: int) -> None:
            places = list(map(slice, cuts[:, part], cuts[:, part + 1]))
            ids = rank(np.concatenate([ordered[place] for ordered, place in zip(hashes, places, strict=True)]))[1]
            pieces = [totals[place] for totals, place in zip(self._target_totals, places, strict=True)]
            sums = np.bincount(ids, np.concatenate(pieces))
            rows = Ragged.from_lengths(sums[ids], list(map(len, pieces)))
            for shard, piece in enumerate(pieces):
                piece[:] = rows[shard]

        list(map_in_order(total, range(self.n_shards), threads))

    def _score(self, shard: int) -> Path:
        corpus, rules = self.occurrences, load_arrays(self.scratch / f"rules-{shard}")
        source_ids, best = rules["source_ids"], rules["best"]
        evidence = self._evidence(rules, self._target_totals[shard])
        kept = best_of_each_source(source_ids, evidence, MAX_TARGETS)
        sources = corpus.spell(best[np.flatnonzero(np.diff(source_ids, prepend=-1))], SOURCE)
        phrases = number_phrases(sources.values, sources.offsets[:-1], sources.lengths)
        phrase_ids = phrases.ids[sources.lengths, np.arange(len(sources))][source_ids[kept]]
        trie, word_rows, followers, order, sizes = index_shard(phrases, sources.values, phrase_ids, self.n_source_words)

        kept = kept[order]
        scores = np.empty((len(kept), len(self.features)), np.float32)
        for column, name in enumerate(self.features):
            scores[:, column] = RULE_FEATURES[name](evidence)[kept]
        best = best[kept]
        targets = corpus.spell(best, TARGET)
        links = corpus.link_masks(best, len(targets.values))
        rows, offsets, words, links = map(narrow, [offsets_of(sizes), targets.offsets, targets.values, links])
        options = Options(rows, scores, offsets, words, links, NO_IDS, NO_IDS, NO_REORDERINGS)
        folder = self.scratch / f"table-{shard}"
        PhraseTable(trie, word_rows, options, followers).save(folder)
        if self.labels is not None:
            labellings = Ragged(**load_arrays(self.scratch / f"labellings-{shard}"))
            save_arrays(folder / "labellings", vars(labellings.take(kept)))
        return folder

    def _evidence(self, rules: dict[str, Array], target_totals: Array) -> RuleEvidence:
        corpus, best, counts = self.occurrences, rules["best"], rules["counts"]
        totals = [np.bincount(rules["source_ids"], counts)[rules["source_ids"]], target_totals[rules["target_ids"]]]
        source, target = (
            Side(totals[side], corpus.lengths(best, side), corpus.lexical(best, side)) for side in (SOURCE, TARGET)
        )
        has_gaps = best[:, FIRST_GAP:] >= 0
        return RuleEvidence(
            counts,
            source,
            target,
            corpus.is_added[best[:, FRAME]],
            self._n_with_count,
            has_gaps[:, 0].astype(np.int8) + has_gaps[:, 1],
            corpus.are_swapped(best),
        )
