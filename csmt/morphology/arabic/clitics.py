"""Segmenters that need no lexicon: each word takes the analysis that the corpus makes most probable."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Self

from csmt.morphology.arabic.analysis import Scheme
from csmt.morphology.arabic.orthography import strip_diacritics
from csmt.morphology.arabic.stem_model import StemModel
from csmt.morphology.arabic.treebank import read_treebank_for
from csmt.morphology.segmenter import Segments
from csmt.storage import load_arrays, save_arrays
from csmt.text.language import Language
from csmt.text.memo import Memo


class CliticSegmenter:
    """Splits conjunctions, particles, the article and pronouns."""

    scheme = Scheme.D3

    def __init__(self, language: Language) -> None:
        self._model = StemModel()
        self._segments = Memo(self._split)

    def fit(self, sentences: Sequence[Sequence[str]], treebank: Path | None = None) -> None:
        self._model.fit(chain.from_iterable(sentences), chain.from_iterable(read_treebank_for(sentences, treebank)))
        self._segments.clear()

    def segment(self, words: Sequence[str]) -> list[Segments]:
        return [self._segments[word] for word in words]

    def save(self, folder: Path) -> None:
        save_arrays(folder, self._model.to_arrays())

    @classmethod
    def load(cls, folder: Path, language: Language) -> Self:
        segmenter = cls(language)
        segmenter._model.restore(load_arrays(folder))
        return segmenter

    def _split(self, word: str) -> Segments:
        word = strip_diacritics(word)
        return self._model.rank(word)[0][0].split(word, self.scheme)


class AffixSegmenter(CliticSegmenter):
    """Also splits the person of a verb, and the endings of verbs and nouns other than ة."""

    scheme = Scheme.AFFIXES
