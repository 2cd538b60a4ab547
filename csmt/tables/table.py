"""The phrase table: source phrases in tries, and their options in mapped arrays.

Phrases are sharded by their first word, a trie to a shard, so that no step needs the whole table in memory.
A phrase's row is its id in its trie, after the rows of earlier shards. Every prefix of a phrase has a row too.
A hierarchical rule is a phrase pair with gaps among its words, as the ids 1 and 2. Sharding skips a leading gap.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import marisa_trie
import numpy as np

from csmt.arrays import Array, Ragged, narrow, offsets_of, sort_keys
from csmt.ext.lookup import encode_keys
from csmt.storage import load_arrays, save_arrays, save_joined
from csmt.tables.numbering import PhraseIds, number_phrases
from csmt.tables.options import Options, distinct_rows


@dataclass(frozen=True)
class PhraseTable:
    trie_bytes: Ragged
    word_rows: Array  # the row of each source word, or -1
    options: Options
    followers: Array  # for each row, bit `word % 16` of each word that extends it: most misses then need no query

    @classmethod
    def load(cls, folder: Path) -> "PhraseTable":
        arrays = load_arrays(folder)
        trie_bytes = Ragged(arrays.pop("tries"), arrays.pop("trie_offsets"))
        word_rows, followers = arrays.pop("word_rows"), arrays.pop("followers")
        return cls(trie_bytes, word_rows, Options(**arrays), followers)

    @classmethod
    def from_phrases(cls, sources: Ragged, options: Options, n_words: int) -> "PhraseTable":
        """A table of one shard, given each option's source phrase."""
        phrases = number_phrases(sources.values, sources.offsets[:-1], sources.lengths)
        source_ids = phrases.ids[sources.lengths, np.arange(len(sources))]
        return build_shard(phrases, sources.values, source_ids, options, n_words)

    @cached_property
    def tries(self) -> list[marisa_trie.BinaryTrie]:
        """They point into this table's memory without holding it, so keep the table for as long as them."""
        return [marisa_trie.BinaryTrie().map(self.trie_bytes[shard].data) for shard in range(len(self.trie_bytes))]

    def save(self, folder: Path) -> None:
        save_shards(folder, [self])

    def translatable_words(self) -> Array:
        """Whether each source word has options of its own."""
        rows, offsets = self.word_rows, self.options.row_offsets
        return (rows >= 0) & (offsets[rows + 1] > offsets[rows])

    def source_phrases(self) -> Iterator[Ragged]:
        """For each shard, the source phrase of each of its rows."""
        for trie in self.tries:
            keys = list(map(trie.restore_key, range(len(trie))))
            yield _decode_keys(Ragged.from_lengths(np.frombuffer(b"".join(keys), np.uint8), list(map(len, keys))))


def build_shard(phrases: PhraseIds, words: Array, source_ids: Array, options: Options, n_words: int) -> PhraseTable:
    """Index options, in any order and rows, by `source_ids`: the id of each one's source among `phrases`."""
    trie_bytes, word_rows, followers, order, row_lengths = index_shard(phrases, words, source_ids, n_words)
    return PhraseTable(trie_bytes, word_rows, options.take(order, row_lengths), followers)


def index_shard(
    phrases: PhraseIds, words: Array, source_ids: Array, n_words: int
) -> tuple[Ragged, Array, Array, Array, Array]:
    """The trie, the row of each word, the followers, the order of the options, and how many each row has."""
    used = phrases.with_prefixes(source_ids)
    spelled = phrases.spell(used, words)
    keys = encode_keys(spelled.values, spelled.offsets)
    trie = marisa_trie.BinaryTrie(keys, num_tries=1, binary=True)  # nested tries save little and halve the speed
    row_of = np.zeros(len(phrases), np.int64)
    row_of[used] = np.fromiter(map(trie.get, keys), np.int64, len(keys))
    word_rows = np.full(n_words, -1, np.int32)
    single = spelled.lengths == 1
    word_rows[spelled.values[spelled.offsets[:-1][single]]] = row_of[used[single]]
    followers = np.zeros(len(keys), np.uint16)
    last_words = spelled.values[spelled.offsets[1:][~single] - 1]
    np.bitwise_or.at(followers, row_of[phrases.prefixes[used[~single]]], (1 << last_words % 16).astype(np.uint16))
    rows, order = sort_keys(row_of[source_ids])
    stored = np.frombuffer(trie.tobytes(), np.uint8)
    trie_bytes = Ragged.from_lengths(stored, [len(stored)])
    return trie_bytes, word_rows, followers, order, np.bincount(rows, minlength=len(keys))


def save_shards(folder: Path, shards: Sequence[PhraseTable | Path]) -> None:
    """Write tables of one shard each as one. Shard `i` holds the phrases whose first word is `i` modulo their count.

    Those given as folders are opened one at a time.
    """

    def opened() -> Iterator[PhraseTable]:
        return (PhraseTable.load(shard) if isinstance(shard, Path) else shard for shard in shards)

    word_rows, n_rows, trie_sizes, own_reorderings = None, 0, [], []
    for shard in opened():
        rows = np.where(shard.word_rows < 0, -1, shard.word_rows + n_rows).astype(np.int32)
        word_rows = rows if word_rows is None else np.maximum(word_rows, rows)
        n_rows += len(shard.options.row_offsets) - 1
        trie_sizes.append(len(shard.trie_bytes.values))
        own_reorderings.append(np.array(shard.options.reorderings))
    assert word_rows is not None
    reorderings, ids = distinct_rows(np.concatenate(own_reorderings))
    new_ids = Ragged.from_lengths(narrow(ids), list(map(len, own_reorderings)))
    save_arrays(folder, {"word_rows": word_rows, "reorderings": reorderings, "trie_offsets": offsets_of(trie_sizes)})

    def columns() -> Iterator[dict[str, Array]]:
        for at, shard in enumerate(opened()):
            arrays = shard.options.arrays() | {"tries": shard.trie_bytes.values, "followers": shard.followers}
            del arrays["reorderings"]
            yield arrays | {"reordering_ids": new_ids[at][shard.options.reordering_ids]}

    save_joined(folder, columns)


def _decode_keys(keys: Ragged) -> Ragged:
    """The inverse of `encode_keys`."""
    word_offsets = np.concatenate([[0], np.flatnonzero(keys.values < 128) + 1])
    digits = Ragged(keys.values.astype(np.int64) & 127, word_offsets)
    shifts = 7 * (np.arange(len(keys.values)) - word_offsets[digits.row_ids()])
    words = digits.with_values(digits.values << shifts).sums().astype(np.int32)
    return Ragged(words, np.searchsorted(word_offsets, keys.offsets))
