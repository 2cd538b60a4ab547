"""The segmenters `none` and `tok`, which leave tokens as they are: only punctuation is split from words."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from csmt.morphology.segmenter import Segments
from csmt.text.language import Language


class WholeWords:
    def __init__(self, language: Language) -> None:
        pass

    def fit(self, sentences: Sequence[Sequence[str]], treebank: Path | None = None) -> None:
        """There is nothing to learn."""

    def segment(self, words: Sequence[str]) -> list[Segments]:
        return list(zip(words, strict=True))

    def save(self, folder: Path) -> None:
        """There is nothing to store."""

    @classmethod
    def load(cls, folder: Path, language: Language) -> Self:
        return cls(language)
