"""Tokenised sentence pairs, from two texts or from lines of `source ||| target`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csmt.arrays import Array, Ragged
from csmt.errors import CsmtError
from csmt.text.reading import Text, TextInput, read_text, require_parallel
from csmt.text.vocabulary import Vocabulary, index_corpus

MAX_LENGTH = 2000  # a pair takes memory and time by the product of its lengths
_SEPARATOR = re.compile(r"\|\|\|(?<!\S\|\|\|)(?!\S)")


@dataclass(frozen=True)
class Bitext:
    name: str
    sides: Sequence[tuple[Vocabulary, Ragged]]

    @classmethod
    def read(cls, source: TextInput, target: TextInput) -> "Bitext":
        texts = [read_text(source, "<source>"), read_text(target, "<target>")]
        require_parallel(texts)
        return cls(texts[0].name, [_index(text, 1) for text in texts])

    @classmethod
    def split(cls, text: Text, first_line: int = 1) -> "Bitext":
        """A blank line is a pair of empty sentences."""
        sources, targets = [], []
        for number, line in enumerate(text.lines, first_line):
            parts = _SEPARATOR.split(line) if line.strip() else ["", ""]
            if len(parts) != 2:
                raise CsmtError(f"{text.name}:{number}: expected one ' ||| ' separator, found {len(parts) - 1}")
            sources.append(parts[0])
            targets.append(parts[1])
        return cls(text.name, [_index(Text(text.name, lines), first_line) for lines in (sources, targets)])

    @property
    def lengths(self) -> list[Array]:
        return [corpus.lengths for _, corpus in self.sides]


def _index(text: Text, first_line: int) -> tuple[Vocabulary, Ragged]:
    words, corpus = index_corpus(map(str.split, text.lines))
    for row in np.flatnonzero(corpus.lengths > MAX_LENGTH)[:1]:
        raise CsmtError(
            f"{text.name}:{row + first_line}: {len(corpus[row])} tokens, but the limit is {MAX_LENGTH}; "
            "split the line into sentences"
        )
    return words, corpus
