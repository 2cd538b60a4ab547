"""What every segmenter does."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, Self, runtime_checkable

from csmt.text.language import Language

Segments = tuple[str, ...]


class Segmenter(Protocol):
    """Splits the tokens of a sentence. Suffixes start with `marks.MORPHEME`, and prefixes end with it."""

    def __init__(self, language: Language) -> None: ...

    def fit(self, sentences: Sequence[Sequence[str]], treebank: Path | None = None) -> None:
        """Learn from tokenised text, and from annotated text if there is any."""

    def segment(self, words: Sequence[str]) -> list[Segments]:
        """The segments of each word, at least one. They depend on this sentence alone."""

    def save(self, folder: Path) -> None:
        """Write all that `load` needs into an existing, empty folder."""

    @classmethod
    def load(cls, folder: Path, language: Language) -> Self: ...


@runtime_checkable
class Reversible(Protocol):
    """A segmenter that can also serve the target side."""

    def segment_reversibly(self, words: Sequence[str]) -> list[Segments]:
        """Segments of cased words, from which `join` restores them exactly."""

    def join(self, segments: Sequence[str]) -> list[str]:
        """Words without morpheme marks, from any sequence of segments."""
