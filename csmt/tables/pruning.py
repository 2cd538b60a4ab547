"""A smaller table from some of the options of another."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from csmt.arrays import Array, Ragged, narrow, ranges
from csmt.tables.pairs import first_maxima
from csmt.tables.table import PhraseTable, save_shards


def option_rows(table: PhraseTable, options: Array) -> Array:
    return np.searchsorted(table.options.row_offsets, options, side="right") - 1


def row_options(table: PhraseTable, rows: Array) -> Ragged:
    starts, ends = (table.options.row_offsets[rows + side].astype(np.int64) for side in (0, 1))
    return Ragged.from_lengths(ranges(starts, ends - starts), ends - starts)


def last_resorts(table: PhraseTable, is_kept: Array, column_weights: Array) -> Array:
    """The best option of each source word that would otherwise lose all of its own."""
    own = row_options(table, table.word_rows[table.translatable_words()])
    own = own.take(np.flatnonzero(own.with_values(is_kept[own.values]).sums() == 0))
    return own.values[first_maxima(own.with_values((table.options.scores[own.values] * column_weights).sum(axis=1)))]


def save_pruned(folder: Path, table: PhraseTable, kept: Array, scores: Array) -> None:
    """`kept` is in order, and `scores` has a row for each. A shard at a time, as the table was built."""
    rows, shards, first_row = option_rows(table, kept), [], 0
    for phrases in table.source_phrases():
        inside = slice(*np.searchsorted(rows, [first_row, first_row + len(phrases)]))
        options = replace(table.options.take(kept[inside], rows[:0]), scores=scores[inside])
        used, new_ids = np.unique(options.reordering_ids, return_inverse=True)
        options = replace(options, reorderings=options.reorderings[used], reordering_ids=narrow(new_ids))
        shards.append(PhraseTable.from_phrases(phrases.take(rows[inside] - first_row), options, len(table.word_rows)))
        first_row += len(phrases)
    save_shards(folder, shards)
