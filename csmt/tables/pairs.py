"""Extracting and counting the phrase pairs of one shard."""

from dataclasses import dataclass

import numpy as np

from csmt.arrays import Array, Ragged, group, pack
from csmt.ext.extraction import extract_phrases
from csmt.tables.aligned import AlignedCorpus
from csmt.tables.options import N_ORIENTATIONS

UNSEEN_ORIENTATION = N_ORIENTATIONS  # marks a pair that comes from a word link alone

INSTANCE = np.dtype(
    [("start", "i4"), ("target_start", "i4")]
    + [(name, "u1") for name in ("source_length", "target_length", "backward", "forward")]
)


@dataclass(frozen=True)
class Pairs:
    """Distinct phrase pairs in order of source id. Positions are those of the best-linked occurrence."""

    counts: Array
    orientations: Array  # counts, a column for each reordering feature
    source_ids: Array
    target_ids: Array
    source_starts: Array
    target_starts: Array
    source_lengths: Array
    target_lengths: Array
    source_weights: Array  # log lexical weights
    target_weights: Array

    def take(self, pairs: Array) -> "Pairs":
        return Pairs(*(column.take(pairs, axis=0) for column in vars(self).values()))


def extract_instances(corpus: AlignedCorpus, starts: Array, max_length: int, is_hierarchical: bool) -> Array:
    return np.frombuffer(extract_phrases(corpus, starts, max_length, is_hierarchical), INSTANCE)


def novel_instances(instances: Array, starts: Array, n_novel: Array) -> Array:
    """Those with a novel source word. `n_novel` counts such words before each position."""
    firsts = starts[instances["start"]]
    return instances.compress(n_novel[firsts + instances["source_length"]] > n_novel[firsts])


def single_word_instances(corpus: AlignedCorpus, starts: Array, instances: Array) -> Array:
    """For the words that only longer phrases cover: a pair for each link, or with nothing if they never have one."""
    words = corpus.source.values[starts]
    is_served = np.zeros(int(words.max(initial=0)) + 1, bool)
    is_served[words[instances["start"][instances["source_length"] == 1]]] = True
    lacking = np.flatnonzero(~is_served[words])
    linked = corpus.linked_targets.take(starts[lacking])
    is_served[words[lacking[linked.lengths > 0]]] = True
    unlinked = np.flatnonzero(~is_served[words])

    added = np.zeros(len(linked.values) + len(unlinked), INSTANCE)
    added["start"] = np.concatenate([lacking[linked.row_ids()], unlinked])
    added["source_length"] = 1
    added["target_start"][: len(linked.values)] = linked.values
    added["target_length"][: len(linked.values)] = 1
    added["backward"] = added["forward"] = UNSEEN_ORIENTATION
    return added


def count_pairs(corpus: AlignedCorpus, starts: Array, instances: Array, sources: Array, targets: Array) -> Pairs:
    """`sources` and `targets` are the `PhraseIds.ids` of the two sides."""
    source_lengths, target_lengths = instances["source_length"].copy(), instances["target_length"].copy()
    source_starts, target_starts = starts[instances["start"]], instances["target_start"].copy()
    source_ids = sources.take(pack(source_lengths, instances["start"], sources.shape[1]))
    target_ids = targets.take(pack(target_lengths, target_starts, targets.shape[1]))
    source_weights = phrase_weights(corpus.source_weights, source_starts, source_lengths)
    target_weights = phrase_weights(corpus.target_weights, target_starts, target_lengths)

    members = group(pack(source_ids, target_ids, int(target_ids.max(initial=0)) + 1))[1]
    best = members.values[first_maxima(members.with_values((source_weights + target_weights)[members.values]))]
    cells = members.row_ids().astype(np.int64) * (N_ORIENTATIONS + 1)
    orientations = np.empty((len(members), 2, N_ORIENTATIONS), np.min_scalar_type(int(members.lengths.max(initial=0))))
    for direction, name in enumerate(["backward", "forward"]):
        counts = np.bincount(cells + instances[name][members.values], minlength=len(members) * (N_ORIENTATIONS + 1))
        orientations[:, direction] = counts.reshape(-1, N_ORIENTATIONS + 1)[:, :N_ORIENTATIONS]
    of_best = (
        source_ids,
        target_ids,
        source_starts,
        target_starts,
        source_lengths,
        target_lengths,
        source_weights,
        target_weights,
    )
    return Pairs(
        members.lengths.astype(np.int32),
        orientations.reshape(-1, 2 * N_ORIENTATIONS),
        *(column[best] for column in of_best),
    )


def phrase_weights(running_weights: Array, starts: Array, lengths: Array) -> Array:
    return (running_weights[starts + lengths] - running_weights[starts]).astype(np.float32)


def first_maxima(rows: Ragged) -> Array:
    """The place of each row's greatest value."""
    if not len(rows):
        return np.zeros(0, np.int64)
    places = np.flatnonzero(rows.values == np.repeat(np.maximum.reduceat(rows.values, rows.offsets[:-1]), rows.lengths))
    return places[np.searchsorted(places, rows.offsets[:-1])]
