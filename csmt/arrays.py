"""Rows of unequal length in flat arrays, and counting by sorting."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Ragged:
    """Row `i` is `values[offsets[i]:offsets[i + 1]]`. A corpus is one of these: a row of word ids per sentence."""

    values: Array
    offsets: Array

    @classmethod
    def from_lengths(cls, values: Array, lengths: ArrayLike) -> "Ragged":
        return cls(values, offsets_of(lengths))

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[int]]) -> "Ragged":
        return cls.from_lengths(np.fromiter(chain.from_iterable(rows), np.int32), [len(row) for row in rows])

    @classmethod
    def concatenate(cls, parts: Iterable["Ragged"]) -> "Ragged":
        parts = list(parts)
        return cls.from_lengths(np.concatenate([p.values for p in parts]), np.concatenate([p.lengths for p in parts]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Array:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    @property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    def row_ids(self) -> Array:
        """The row of each value."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def remaining(self) -> Array:
        """For each value, how many its row holds from it on."""
        return (np.repeat(self.offsets[1:], self.lengths) - np.arange(len(self.values))).astype(np.int32)

    def take(self, rows: Array) -> "Ragged":
        starts = self.offsets[rows].astype(np.int64)
        lengths = self.offsets[rows + 1].astype(np.int64) - starts
        return Ragged.from_lengths(self.values.take(ranges(starts, lengths), axis=0), lengths)

    def slice(self, start: int, end: int) -> "Ragged":
        offsets = self.offsets[start : end + 1]
        return Ragged(self.values[offsets[0] : offsets[-1]], offsets - offsets[0])

    def with_values(self, values: Array) -> "Ragged":
        return Ragged(values, self.offsets)

    def sums(self) -> Array:
        """The float64 sum of each row. Values may be vectors."""
        sums = np.zeros((len(self), *self.values.shape[1:]))
        filled = self.lengths > 0
        sums[filled] = np.add.reduceat(self.values, self.offsets[:-1][filled], dtype=np.float64)
        return sums

    def split(self, items: list[Any]) -> list[list[Any]]:
        """Cut a list that runs parallel to the values into rows."""
        return [items[start:end] for start, end in pairwise(self.offsets.tolist())]

    def tolist(self) -> list[list[Any]]:
        return self.split(self.values.tolist())


def offsets_of(lengths: ArrayLike) -> Array:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def ranges(starts: Array, lengths: Array) -> Array:
    """The concatenation of `arange(start, start + length)` for each pair."""
    offsets = offsets_of(lengths)
    places = np.repeat(starts - offsets[:-1], lengths)
    places += np.arange(offsets[-1])
    return places


def pack(high: Array, low: Array, n_low: int) -> Array:
    """Pairs of ids as int64 keys that sort by `high`, then `low`."""
    return high.astype(np.int64) * n_low + low


def narrow(ids: Array) -> Array:
    """Non-negative integers in the smallest unsigned type that holds them."""
    return ids.astype(np.min_scalar_type(int(ids.max(initial=0))), copy=False)


def sort_keys(keys: Array) -> tuple[Array, Array]:
    """Non-negative int64 keys in order, and the stable permutation that sorts them."""
    index_bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + index_bits > 63:  # by the low half, then by the high
        order = sort_keys(keys & 0xFFFFFFFF)[1]
        order = order[sort_keys(keys[order] >> 32)[1]]
        return keys[order], order
    # Sorting values is several times faster than argsort, so the index rides in the low bits.
    packed = keys << index_bits
    packed |= np.arange(len(keys))
    packed.sort()
    order = packed & ((1 << index_bits) - 1)
    packed >>= index_bits
    return packed, order


def group(keys: Array) -> tuple[Array, Ragged]:
    """The distinct non-negative int64 keys in order, and the positions of each."""
    ordered, order = sort_keys(keys)
    is_first = np.ones(len(keys) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:-1])
    offsets = np.flatnonzero(is_first)
    return ordered[offsets[:-1]], Ragged(order, offsets)


def rank(keys: Array) -> tuple[Array, Array]:
    """The distinct non-negative int64 keys in order, and the index among them of each key."""
    distinct, positions = group(keys)
    ids = np.empty(len(keys), np.int32)
    ids[positions.values] = positions.row_ids()
    return distinct, ids


def find(ordered: Array, keys: Array) -> Array:
    """The index of each key in a sorted array, or -1."""
    if not len(ordered):
        return np.full(len(keys), -1)
    at = np.minimum(np.searchsorted(ordered, keys), len(ordered) - 1)
    return np.where(ordered[at] == keys, at, -1)
