"""The parameters of both directions, and the link posteriors that they give."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from csmt.alignment.units import Sentences
from csmt.arrays import Array, Ragged
from csmt.ext.hmm import PairTable, Side, link_posteriors
from csmt.storage import load_arrays, save_arrays

SIDES = ("source", "target")


class Lexicon:
    """Translation probabilities between units: words, or their stems.

    Each is `ratio * unigram probability + back-off weight * probability under the next coarser lexicon`.
    """

    def __init__(self, pairs: Array, ratios: Array, source_backoffs: Array, target_backoffs: Array) -> None:
        """Each (source, target) pair has two ratios: forward, which gives the target, and reverse."""
        self.arrays = {
            "pairs": np.ascontiguousarray(pairs, np.int32),
            "ratios": np.ascontiguousarray(ratios, np.float32),
            "source_backoffs": np.ascontiguousarray(source_backoffs, np.float32),
            "target_backoffs": np.ascontiguousarray(target_backoffs, np.float32),
        }
        self.table = PairTable(**self.arrays)

    def __reduce__(self) -> tuple[type, tuple[Array, ...]]:
        return Lexicon, tuple(self.arrays.values())


@dataclass(frozen=True)
class Habits:
    """How the words of one language behave, whatever they translate."""

    nulls: Array  # per word: the odds that it has no counterpart
    classes: Array  # per word: its row of `jumps`
    jumps: Array | None  # per class: weights of the distances from a word to the next one linked; None in IBM 1


@dataclass(frozen=True)
class Posteriors:
    links: Ragged
    probabilities: Array  # per link: forward, reverse
    jump_counts: list[Array]

    def means(self) -> Array:
        """Each link's probability. Rounding can carry a sure link just past 1."""
        return np.minimum((self.probabilities[:, 0] + self.probabilities[:, 1]) / 2, 1)


@dataclass(frozen=True)
class Model:
    lexicons: Sequence[Lexicon]  # from coarse to fine
    habits: Sequence[Habits]  # source, target

    def posteriors(self, batch: Sequence[Sentences], floor: float, counts_jumps: bool = False) -> Posteriors:
        """The links whose probabilities in the two directions sum to `floor` or more."""
        source, target = map(_kernel_side, batch, self.habits)
        tables = [lexicon.table for lexicon in self.lexicons]
        positions, probabilities, offsets = link_posteriors(tables, source, target, floor, counts_jumps)
        jump_counts = [np.asarray(side.jump_counts) for side in (source, target)]
        return Posteriors(Ragged(positions, offsets), probabilities, jump_counts)

    def save(self, folder: Path) -> None:
        for level, lexicon in enumerate(self.lexicons):
            save_arrays(folder / f"lexicon{level}", lexicon.arrays)
        for side, habits in zip(SIDES, self.habits, strict=True):
            save_arrays(folder / side, vars(habits))

    @classmethod
    def load(cls, folder: Path) -> "Model":
        """The caller has checked the files against its manifest."""
        lexicons = [Lexicon(**load_arrays(level)) for level in sorted(folder.glob("lexicon*"))]
        return cls(lexicons, [Habits(**load_arrays(folder / side)) for side in SIDES])


def _kernel_side(sentences: Sentences, habits: Habits) -> Side:
    units = sentences.units.take(sentences.corpus.values, axis=1)
    offsets = sentences.corpus.offsets.astype(np.int64)
    return Side(offsets, units, habits.nulls.take(units[-1]), habits.classes.take(units[-1]), habits.jumps)


def batches(sides: Sequence[Sentences]) -> list[list[Sentences]]:
    """Runs of pairs of about equal work. They do not depend on the thread count, so sums over them do not either."""
    work = np.cumsum((sides[0].corpus.lengths + 1) * (sides[1].corpus.lengths + 1))
    total = int(work.max(initial=0))
    size = min(max(total // 16, 50_000), 2_000_000)
    cuts = np.unique(np.searchsorted(work, np.arange(size, total, size))).tolist()
    return [[side.slice(start, end) for side in sides] for start, end in pairwise([0, *cuts, len(work)])]
