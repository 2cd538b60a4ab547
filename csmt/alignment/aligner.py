"""A trained aligner that can be kept, and applied to pairs that it has not seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from csmt.alignment.bitext import Bitext
from csmt.alignment.counts import PairCounts
from csmt.alignment.decoding import DEFAULT_SYMMETRIZATION, decode, posterior_matrices
from csmt.alignment.evaluation import AlignmentScore, read_gold, score_links
from csmt.alignment.model import SIDES, Model
from csmt.alignment.training import train_model
from csmt.alignment.units import Sentences, Units
from csmt.arrays import Array, Ragged
from csmt.errors import CsmtError
from csmt.parallel import thread_count
from csmt.storage import (
    load_arrays,
    read_manifest,
    replacing_folder,
    reporting_damage,
    require_replaceable,
    save_arrays,
    write_manifest,
)
from csmt.text.reading import FilePath, TextInput
from csmt.text.vocabulary import Vocabulary

MANIFEST = "aligner.json"
_FORMAT = 1

Link = tuple[int, int]


class Alignment(list[Link]):
    """A list of links that a notebook draws."""

    source: Sequence[str] = ()
    target: Sequence[str] = ()

    def _repr_html_(self) -> str:
        from csmt.drawing import alignment_picture, markup

        return markup(alignment_picture(self.source, self.target, self))


class Entry(NamedTuple):
    source: str
    target: str
    target_given_source: float
    source_given_target: float
    expected_count: float


@dataclass(frozen=True, eq=False, repr=False)
class Aligner:
    """Links the tokens of parallel sentences. White space separates tokens, and positions count from 0.

    >>> aligner = Aligner.train("train.tr", "train.en")  # files, or lists of sentences
    >>> aligner.align("büyük ev", "big house")
    [(0, 0), (1, 1)]
    """

    _units: Sequence[Units]
    _model: Model
    _counts: PairCounts

    @classmethod
    def train(
        cls, source: TextInput, target: TextInput, *, threads: int | None = None, monolingual: bool = False
    ) -> "Aligner":
        """With `monolingual`, words and stems that are spelt alike are strongly expected to match."""
        return cls.fit(Bitext.read(source, target), threads, monolingual)

    @classmethod
    def fit(cls, bitext: Bitext, threads: int | None = None, monolingual: bool = False) -> "Aligner":
        if not (bitext.lengths[0] * bitext.lengths[1]).any():
            raise CsmtError(f"{bitext.name}:1: no sentences to train on (no pair has words on both sides)")
        units = [Units.of(words) for words, _ in bitext.sides]
        return cls(units, *train_model(units, _describe(units, bitext), thread_count(threads), monolingual))

    def align(self, source: str, target: str, symmetrization: str = DEFAULT_SYMMETRIZATION) -> Alignment:
        links = Alignment(self.align_batch([source], [target], symmetrization, threads=1)[0])
        links.source, links.target = source.split(), target.split()
        return links

    def align_batch(
        self,
        source: TextInput,
        target: TextInput,
        symmetrization: str = DEFAULT_SYMMETRIZATION,
        *,
        threads: int | None = None,
    ) -> list[list[Link]]:
        links, _ = self.decode(Bitext.read(source, target), symmetrization, threads)
        return links.split([(i, j) for i, j in links.values.tolist()])

    def decode(self, bitext: Bitext, symmetrization: str, threads: int | None = None) -> tuple[Ragged, Array]:
        """The links as arrays, and the probability of each."""
        return decode(self._model, _describe(self._units, bitext), symmetrization, thread_count(threads))

    def posteriors(self, source: str, target: str) -> Array:
        """The probability of every link, with a row per source token and a column per target token."""
        return self.posteriors_batch([source], [target], threads=1)[0]

    def posteriors_batch(self, source: TextInput, target: TextInput, *, threads: int | None = None) -> list[Array]:
        sides = _describe(self._units, Bitext.read(source, target))
        return posterior_matrices(self._model, sides, thread_count(threads))

    def evaluate(
        self,
        source: TextInput,
        target: TextInput,
        gold: TextInput,
        symmetrization: str = DEFAULT_SYMMETRIZATION,
        *,
        gold_base: int = 0,
    ) -> AlignmentScore:
        """Score the first pairs against gold lines like `0-0 1p2`, whose positions count from `gold_base`."""
        bitext = Bitext.read(source, target)
        return score_links(self.decode(bitext, symmetrization)[0], read_gold(gold, bitext.lengths, gold_base))

    def dictionary(self, min_probability: float = 0.01) -> Iterator[Entry]:
        """Relative frequencies of the expected links: common source words first, and their likeliest translations."""
        sources, targets, counts = self._counts.sources, self._counts.targets, self._counts.counts
        forward, reverse = (counts / np.bincount(words, counts)[words] for words in (sources, targets))
        order = np.lexsort((-forward, sources))
        order = order[forward[order] >= min_probability]
        source_words, target_words = (units.words.words for units in self._units)
        columns = (column[order].tolist() for column in (sources, targets, forward, reverse, counts))
        for source, target, *numbers in zip(*columns, strict=True):
            yield Entry(source_words[source], target_words[target], *numbers)

    def save(self, folder: FilePath) -> None:
        require_replaceable(Path(folder), MANIFEST)
        with replacing_folder(Path(folder)) as draft:
            self._model.save(draft)
            save_arrays(draft, {side: units.words.to_array() for side, units in zip(SIDES, self._units, strict=True)})
            save_arrays(draft / "counts", vars(self._counts))
            write_manifest(draft / MANIFEST, {"format": _FORMAT})

    @classmethod
    def load(cls, folder: FilePath) -> "Aligner":
        folder = Path(folder)
        read_manifest(folder / MANIFEST, _FORMAT)
        with reporting_damage(folder / MANIFEST):
            words = load_arrays(folder)
            units = [Units.of(Vocabulary.from_array(words[side])) for side in SIDES]
            return cls(units, Model.load(folder), PairCounts(**load_arrays(folder / "counts")))


def _describe(units: Sequence[Units], bitext: Bitext) -> list[Sentences]:
    return [known.describe(*side) for known, side in zip(units, bitext.sides, strict=True)]
