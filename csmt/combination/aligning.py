"""Linking the words of each pair of hypotheses, with csmt's aligner trained on such pairs."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from csmt.alignment.model import Model
from csmt.alignment.training import train_model
from csmt.alignment.units import Sentences, Units
from csmt.arrays import Array, Ragged, offsets_of
from csmt.storage import load_arrays, save_arrays
from csmt.text.vocabulary import N_RESERVED, Vocabulary, index_corpus

_TRAINING_CELLS = 6_000_000
_N_BUCKETS = 1 << 14
_STEM_LENGTH = 4
_MIN_POSTERIOR = 0.05


@dataclass(frozen=True)
class HypothesisAligner:
    """The aligner seeds equal words and stems with a link, but only those that it has seen.

    So that new ones attract each other too, its coarsest unit here is a hash of the stem.
    """

    units: Units
    model: Model

    @classmethod
    def train(cls, sentences: Sequence[Sequence[Sequence[str]]], threads: int) -> "HypothesisAligner":
        """Each sentence is given as the words of its hypotheses."""
        vocabulary, corpus = index_corpus(words for hypotheses in sentences for words in hypotheses)
        pairs = _sample_pairs(np.fromiter(map(len, sentences), np.int64), corpus.lengths)
        units = Units.of(vocabulary)
        described = _describe(units, vocabulary, corpus)
        with_buckets = Units([Vocabulary(map(str, range(_N_BUCKETS))), *units.levels])
        sides = [described.take(side) for side in pairs.T]
        return cls(units, train_model([with_buckets] * 2, sides, threads, monolingual=True)[0])

    def link(self, vocabulary: Vocabulary, hypotheses: Ragged) -> tuple[Array, Array]:
        """Pairs of positions in `hypotheses.values`, and the probability that each pair is linked."""
        pairs = np.transpose(np.triu_indices(len(hypotheses), 1))
        described = _describe(self.units, vocabulary, hypotheses)
        found = self.model.posteriors([described.take(side) for side in pairs.T], 2 * _MIN_POSTERIOR)
        positions = hypotheses.offsets[pairs][found.links.row_ids()] + found.links.values
        return positions, found.means()

    def save(self, folder: Path) -> None:
        save_arrays(folder, {"words": self.units.words.to_array()})
        self.model.save(folder)

    @classmethod
    def load(cls, folder: Path) -> "HypothesisAligner":
        units = Units.of(Vocabulary.from_array(load_arrays(folder)["words"]))
        return cls(units, Model.load(folder))


def _describe(units: Units, vocabulary: Vocabulary, corpus: Ragged) -> Sentences:
    stems = (word[:_STEM_LENGTH].encode(errors="replace") for word in vocabulary.words)
    buckets = np.array([N_RESERVED + zlib.crc32(stem) % _N_BUCKETS for stem in stems], np.int32)
    return Sentences(corpus, np.vstack([buckets, units.describe(vocabulary, corpus).units]))


def _sample_pairs(counts: Array, lengths: Array) -> Array:
    """Each hypothesis with a random other one of its sentence, repeated or cut to a fixed amount of work."""
    random = np.random.default_rng(0)
    sizes, starts = np.repeat(counts, counts), np.repeat(offsets_of(counts)[:-1], counts)
    rows = random.permutation(np.tile(np.arange(len(sizes)), 3))
    steps = random.integers(1, np.maximum(sizes[rows], 2))
    partners = starts[rows] + (rows - starts[rows] + steps) % sizes[rows]
    return np.column_stack([rows, partners])[np.cumsum(lengths[rows] * lengths[partners]) <= _TRAINING_CELLS]
