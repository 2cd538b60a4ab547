"""Which options of a table fit each training pair: the source phrase is on one side, and the target on the other."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

import numpy as np

from csmt.arrays import Array, Ragged, find, ranges
from csmt.decoding.derivations import MATCH
from csmt.ext.lookup import Matcher
from csmt.parallel import map_shards
from csmt.pipeline.corpora import row_hashes
from csmt.pipeline.stages import share
from csmt.pipeline.views import Views
from csmt.progress import track
from csmt.storage import load_arrays, save_arrays
from csmt.tables.pruning import row_options, save_pruned
from csmt.tables.table import PhraseTable

Result = TypeVar("Result")

_BATCH_TOKENS = 4000
_HASHED_AT_ONCE = 1 << 18
_SALT = np.uint64(0xC2B2AE3D27D4EB4F)
_SIEVE_BITS = 20


@dataclass(frozen=True)
class Batch:
    """Some training pairs, with a sentence for each of their views."""

    views: Views
    pairs: Array  # of each sentence, counted from the batch's first
    node_offsets: Array
    matches: Array
    sentences: Array  # of each match
    targets: Ragged  # for each sentence, the hash of every phrase of its target
    options: Ragged  # for each match, those that fit


class Cooccurrences:
    """`folder` is that of the stage that built a table from these views."""

    def __init__(self, folder: Path, views: Views, n_views: int, max_length: int) -> None:
        self._folder, self._views, self._n_views, self._max_length = folder, views, n_views, max_length
        self.table = PhraseTable.load(folder / "table")
        self.n_pairs = len(views.source) // n_views
        words = Ragged(self.table.options.words, self.table.options.word_offsets)
        self.target_hashes = np.zeros(len(words), np.uint64)  # of each option; 0 if it has no words
        for start in range(0, len(words), _HASHED_AT_ONCE):
            some = words.take(np.arange(start, min(start + _HASHED_AT_ONCE, len(words))))
            filled = np.flatnonzero(some.lengths)
            self.target_hashes[start + filled] = row_hashes(some.take(filled))

    def map(self, function: Callable[[Batch], Result], label: str, threads: int) -> Iterable[Result]:
        """The batches are the same for any number of threads."""
        numbers = self._views.source.offsets[: self.n_pairs] * self._n_views // _BATCH_TOKENS
        bounds = list(pairwise([*np.flatnonzero(np.diff(numbers, prepend=-1)).tolist(), self.n_pairs]))
        return track(map_shards(lambda pair: function(self._batch(*pair)), bounds, threads), label, len(bounds))

    def save_pruned(self, folder: Path, kept: Array, scores: Array) -> None:
        """Write what the table's own stage did, but with only these options."""
        save_arrays(folder, load_arrays(self._folder))
        if (self._folder / "bilingual").is_dir():
            share(self._folder / "bilingual", folder / "bilingual")
        save_pruned(folder / "table", self.table, kept, scores)

    def _batch(self, start: int, end: int) -> Batch:
        pairs = np.tile(np.arange(end - start), self._n_views)
        views = self._views.take(start + pairs + self.n_pairs * np.repeat(np.arange(self._n_views), end - start))
        source = views.source
        node_offsets = source.offsets + np.arange(len(source) + 1)
        nodes = np.arange(len(source.values), dtype=np.int32) + source.row_ids()
        no_rows, no_scores = np.full(len(nodes), -1, np.int32), np.zeros(len(nodes), np.float32)
        matched = Matcher(self.table).match(nodes, nodes + 1, source.values, no_rows, no_scores, node_offsets[-1])
        matches = np.frombuffer(matched, MATCH)
        sentences = source.row_ids()[matches["arc"]]

        targets = self._phrases_of(views.target)
        present = np.sort(salted(targets.values, targets.row_ids()))
        options = row_options(self.table, matches["row"])
        owners = options.row_ids()
        fitting = _among(salted(self.target_hashes[options.values], sentences[owners]), present)
        options = Ragged.from_lengths(options.values[fitting], np.bincount(owners[fitting], minlength=len(matches)))
        return Batch(views, pairs, node_offsets, matches, sentences, targets, options)

    def _phrases_of(self, target: Ragged) -> Ragged:
        """Each sentence's begin with the empty one."""
        room = np.minimum(target.remaining(), self._max_length)
        starts = np.repeat(np.arange(len(room)), room)
        hashes = phrase_hashes(target.values, starts, ranges(np.ones_like(room), room))
        offsets = np.searchsorted(starts, target.offsets)
        return Ragged(np.insert(hashes, offsets[:-1], 0), offsets + np.arange(len(offsets)))


def phrase_hashes(words: Array, starts: Array, lengths: Array) -> Array:
    return row_hashes(Ragged.from_lengths(words[ranges(starts, lengths)], lengths))


def salted(hashes: Array, numbers: Array) -> Array:
    """One hash for each hash and number."""
    return hashes + numbers.astype(np.uint64) * _SALT


def _among(hashes: Array, ordered: Array) -> Array:
    """The places of the hashes that a sorted array holds. Few are, so a sieve spares most of the searching."""
    shift = np.uint64(64 - _SIEVE_BITS)
    sieve = np.zeros(1 << _SIEVE_BITS, bool)
    sieve[ordered >> shift] = True
    likely = np.flatnonzero(sieve[(hashes >> shift).view(np.int64)])
    return likely[find(ordered, hashes[likely]) >= 0]
