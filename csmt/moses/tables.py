"""Text tables to a phrase table. Lines are dealt into shards on disk, and each shard is then indexed alone."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from csmt.arrays import Array, find, group, narrow, rank
from csmt.errors import CsmtError
from csmt.ext.moses_table import Lexicon
from csmt.moses.configuration import Files, TableFile
from csmt.moses.entries import Entries, read_entries
from csmt.moses.hierarchical import read_rules, rule_lexicon
from csmt.parallel import map_in_order
from csmt.progress import track
from csmt.tables.options import FIRST_GAP, MAX_SOURCE_LENGTH, NO_IDS, NO_REORDERINGS, REORDERING_FEATURES, Options
from csmt.tables.table import PhraseTable, save_shards
from csmt.text.reading import plain_suffix
from csmt.text.vocabulary import N_RESERVED, Vocabulary

_SHARD_BYTES = 100_000_000  # of text: about a million lines
_COMPRESSION = 6


class Reorderings:
    """A reordering table. Pairs share few distinct rows of scores; the first row, of zeros, is for absent pairs."""

    def __init__(self, table: TableFile) -> None:
        distinct = Lexicon(1)
        keys, ids = [np.zeros(0, np.int64)], [NO_IDS]
        for entries in read_entries(table.path, len(table.features)):
            keys.append(entries.keys)
            ids.append(narrow(distinct.number_rows(entries.scores.view(np.uint8))))
        self._keys = np.concatenate(keys)
        del keys
        self._ids = np.append(np.concatenate(ids)[np.argsort(self._keys)], np.uint8(0))
        self._keys.sort()
        rows = np.frombuffer(b"".join(distinct.spellings()), np.float32).reshape(-1, len(table.features))
        self._rows = np.zeros((1 + len(rows), len(REORDERING_FEATURES)), np.float32)
        self._rows[1:, list(map(REORDERING_FEATURES.index, table.features))] = rows

    def of(self, keys: Array) -> tuple[Array, Array]:
        """The distinct rows of some pairs, and the index among them of each pair's."""
        order = np.argsort(keys)  # searching in order stays in cache
        ids = np.empty(len(keys), np.int64)
        ids[order] = self._ids[find(self._keys, keys[order])]
        used, ids = rank(ids)
        return self._rows[used], ids


class TableCompiler:
    """Several tables become one: each has columns of its own, where the options of the others score 0."""

    def __init__(self, files: Files, scratch: Path) -> None:
        self._files, self._scratch = files, scratch
        self._lexicons = [rule_lexicon() if files.has_gaps else Lexicon(N_RESERVED) for _ in range(2)]
        self._n_reserved = len(self._lexicons[0])
        self._n_columns = sum(len(table.features) for table in files.tables)
        self._n_shards = math.ceil((1 + sum(_text_size(table.path) for table in files.tables)) / _SHARD_BYTES)
        self._n_pieces = [0] * self._n_shards
        self._reorderings: Reorderings | None = None

    def compile(self, folder: Path, threads: int) -> list[Vocabulary]:
        """Returns the source and target words."""
        list(map_in_order(lambda read: read(), [self._deal_tables, self._read_reorderings], threads))
        shards = map_in_order(self._index, range(self._n_shards), threads)
        save_shards(folder, list(track(shards, "indexing phrases", self._n_shards)))
        return [Vocabulary(map(bytes.decode, lexicon.spellings()[self._n_reserved :])) for lexicon in self._lexicons]

    def _read_reorderings(self) -> None:
        if self._files.reordering:
            self._reorderings = Reorderings(self._files.reordering)

    def _deal_tables(self) -> None:
        first_column = 0
        for table in self._files.tables:
            n_scores, n_entries = len(table.features), 0
            padding = [(0, 0), (first_column, self._n_columns - first_column - n_scores)]
            for entries in read_entries(table.path, n_scores, *self._lexicons):
                if self._files.has_gaps:
                    entries = read_rules(entries, table.path, n_entries)
                self._deal(replace(entries, scores=np.pad(entries.scores, padding)), table.path)
                n_entries += len(entries)
            if not n_entries:
                raise CsmtError(f"{table.path}:1: no phrase pairs")
            first_column += n_scores

    def _deal(self, entries: Entries, path: Path) -> None:
        lengths = entries.sources.lengths
        usable = np.flatnonzero((lengths > 0) & (lengths <= self._files.max_phrase_length))  # as in Moses
        if (longest := lengths[usable].max(initial=0)) > MAX_SOURCE_LENGTH:
            raise CsmtError(f"{path}: a source phrase has {longest} words; set max-phrase-length to 64 or less")
        firsts = entries.sources.offsets[usable]
        first_words = entries.sources.values[firsts + (entries.sources.values[firsts] == FIRST_GAP)].astype(np.int64)
        shards, members = group(first_words % self._n_shards)
        for at, shard in enumerate(shards.tolist()):
            with open(self._scratch / f"entries-{shard}", "ab") as file:
                for array in entries.take(usable[members[at]]).arrays():
                    np.save(file, array)
            self._n_pieces[shard] += 1

    def _collect(self, shard: int) -> Entries:
        pieces = [[np.zeros(0, np.int64), np.zeros((0, self._n_columns), np.float32), *[NO_IDS] * 5]]
        with open(self._scratch / f"entries-{shard}", "a+b") as file:
            file.seek(0)
            pieces += [[np.load(file) for _ in pieces[0]] for _ in range(self._n_pieces[shard])]
            file.truncate(0)
        return Entries.from_arrays([np.concatenate(arrays) for arrays in zip(*pieces, strict=True)])

    def _index(self, shard: int) -> Path:
        entries = self._collect(shard)
        reorderings, ids = self._reorderings.of(entries.keys) if self._reorderings else (NO_REORDERINGS, NO_IDS)
        targets = entries.targets
        options = Options(
            NO_IDS, entries.scores, targets.offsets, targets.values, entries.links, NO_IDS, ids, reorderings
        )
        sources = entries.sources.with_values(entries.sources.values.astype(np.int32))
        folder, n_words = self._scratch / f"table-{shard}", N_RESERVED + len(self._lexicons[0]) - self._n_reserved
        PhraseTable.from_phrases(sources, options, n_words).save(folder)
        return folder


def _text_size(path: Path) -> int:
    is_compressed = plain_suffix(path) != path.suffix.lower()
    return path.stat().st_size * (_COMPRESSION if is_compressed else 1)
