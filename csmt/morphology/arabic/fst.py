"""Clitic splitting by rule, with no context (RWTH's FST segmenter), and its inverse."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Self

from csmt.morphology.arabic.analysis import ARTICLE, PERFECT, Analysis, Scheme, host_of
from csmt.morphology.arabic.function_words import attach_pronoun, function_words
from csmt.morphology.arabic.grammar import fixed_analysis, guess_analyses, is_arabic_word
from csmt.morphology.arabic.orthography import fold_alifs, strip_diacritics
from csmt.morphology.arabic.stores import pack_numbers, unpack_numbers
from csmt.morphology.arabic.treebank import read_treebank_for
from csmt.morphology.segmenter import Segments
from csmt.storage import load_arrays, save_arrays
from csmt.text.language import Language
from csmt.text.marks import MORPHEME
from csmt.text.memo import Memo

_MIN_HOST_LENGTH = 3
_BOUND_SPELLINGS = {"ة": "ت", "ى": "ا", "وا": "و", "اء": "ائ"}


class FstSegmenter:
    """Splits w, f, k, l, b, Al, s and pronouns from a word, if the corpus knows what remains better than the whole."""

    def __init__(self, language: Language) -> None:
        self._use({})

    def _use(self, host_counts: dict[str, float]) -> None:
        self._host_counts = host_counts
        self._segments = Memo(self._split)
        self._reversible = Memo(self._split_reversibly)

    def fit(self, sentences: Sequence[Sequence[str]], treebank: Path | None = None) -> None:
        """The rules are fixed, so a treebank only adds to the words that are known."""
        words = Counter(chain.from_iterable(sentences))
        for gold in chain.from_iterable(read_treebank_for(sentences, treebank)):
            words[gold.word[gold.n_proclitics : len(gold.word) - len(gold.pronoun)]] += 1
        counts: Counter[str] = Counter()
        for word, count in words.items():
            if is_arabic_word(word):
                counts[fold_alifs(word.removeprefix(ARTICLE))] += count
        self._use(dict(counts))

    def segment(self, words: Sequence[str]) -> list[Segments]:
        return [self._segments[word] for word in words]

    def segment_reversibly(self, words: Sequence[str]) -> list[Segments]:
        return [self._reversible[word] for word in words]

    def join(self, segments: Sequence[str]) -> list[str]:
        """A clitic with no Arabic word to lean on stays a word of its own."""
        words: list[str] = []
        host = ""
        follows_prefix = False
        for segment in segments:
            text = segment.strip(MORPHEME)
            if not text:
                continue
            if follows_prefix and is_arabic_word(text[0]):
                words[-1] += text[1:] if text == ARTICLE and host == "ل" else text
            elif segment.startswith(MORPHEME) and is_arabic_word(host):
                words[-1] = words[-1].removesuffix(host) + _with_pronoun(host, text)
            else:
                words.append(text)
            follows_prefix = segment.endswith(MORPHEME)
            host = "" if segment.startswith(MORPHEME) else text
        return words

    def save(self, folder: Path) -> None:
        save_arrays(folder, pack_numbers("hosts", self._host_counts))

    @classmethod
    def load(cls, folder: Path, language: Language) -> Self:
        segmenter = cls(language)
        segmenter._use(unpack_numbers("hosts", load_arrays(folder)))
        return segmenter

    def _split(self, word: str) -> Segments:
        word = strip_diacritics(word)
        analysis = fixed_analysis(word) or max(guess_analyses(word), key=lambda guess: self._support(word, guess))
        return analysis.split(word, Scheme.D3)

    def _support(self, word: str, analysis: Analysis) -> tuple[float, bool]:
        """How often the corpus has the host. Ties go to the article, then to the whole word."""
        segments = analysis.split(word, Scheme.D3)
        host = host_of(segments)
        is_definite = bool(analysis.prefix.article)
        is_odd = analysis.prefix.particle in ("أ", "ا") or (
            analysis.prefix.particle == "ل" and analysis.kind == PERFECT
        )
        if is_odd or (len(segments) > 1 and len(host) < _MIN_HOST_LENGTH - is_definite):
            return -1, False
        return self._host_counts.get(fold_alifs(host), 0), is_definite

    def _split_reversibly(self, word: str) -> Segments:
        segments = self._segments[word]
        return segments if self.join(segments) == [word] else (word,)


def _with_pronoun(host: str, pronoun: str) -> str:
    if host in function_words():
        return attach_pronoun(host, pronoun)
    for free, bound in _BOUND_SPELLINGS.items():
        if host.endswith(free):
            return host.removesuffix(free) + bound + pronoun
    return host + pronoun
