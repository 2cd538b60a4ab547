"""Target text to tokens for training, and a decoder's tokens back to text."""

from itertools import chain

import numpy as np

from csmt.arrays import Array, Ragged
from csmt.model.description import TextSettings
from csmt.model.source import SPACE, split_characters
from csmt.morphology.segmenter import Reversible
from csmt.text.casing import kind_of, sentence_starts
from csmt.text.language import Language
from csmt.text.marks import MORPHEME
from csmt.text.memo import Memo
from csmt.text.tokenizer import Tokenizer


class TargetWriter:
    def __init__(self, settings: TextSettings, segmenter: Reversible | None = None) -> None:
        self.settings = settings
        self.language = Language(settings.target_lang)
        self.segmenter = segmenter
        self._tokenizer = Tokenizer(self.language) if settings.unit == "word" else None
        self._kinds = Memo(kind_of)

    def tokenize(self, line: str) -> list[str]:
        if self._tokenizer:
            return self._tokenizer.tokenize(self.language.normalize(line))
        if self.settings.unit == "char":
            return split_characters(self.language.normalize(line))
        return ["".join(self.language.normalize(token).split()) or token for token in line.split()]

    def write(self, tokens: list[str], offsets: Array, copies: frozenset[str]) -> list[str]:
        """The text of each sentence, given all their tokens in one list. `copies` are left as they are."""
        sentences = Ragged(np.zeros(0), offsets)
        if self.segmenter:
            joined = [self._join(self.segmenter, segments) for segments in sentences.split(tokens)]
            tokens, sentences = list(chain.from_iterable(joined)), Ragged.from_lengths(offsets, list(map(len, joined)))
        if self.settings.capitalize:
            tokens = self._capitalize(tokens, sentences, copies)
        if self._tokenizer:
            return self._tokenizer.detokenize_all(tokens, sentences.offsets.tolist())
        if self.settings.unit == "char":
            return ["".join(letters).replace(SPACE, " ") for letters in sentences.split(tokens)]
        return list(map(" ".join, sentences.split(tokens)))

    @staticmethod
    def _join(segmenter: Reversible, segments: list[str]) -> list[str]:
        return segmenter.join(segments) if MORPHEME in "".join(segments) else segments

    def _capitalize(self, tokens: list[str], sentences: Ragged, copies: frozenset[str]) -> list[str]:
        kinds = np.frombuffer(bytes(map(self._kinds.__getitem__, tokens)), np.int8)
        tokens = list(tokens)
        for at in sentence_starts(sentences.with_values(kinds)).tolist():
            token = tokens[at]
            if token not in copies and token[1:] == token[1:].lower():  # iPhone stays
                tokens[at] = self.language.capitalize(token)
        return tokens
