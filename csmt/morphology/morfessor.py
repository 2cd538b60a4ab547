"""The `morfessor` segmenters: morphs found by minimum description length, with no knowledge of the language."""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import regex

from csmt.arrays import offsets_of
from csmt.errors import CsmtError
from csmt.ext.morfessor import SplitForest
from csmt.morphology.segmenter import Segments
from csmt.morphology.turkish.phonology import realize, sound_of
from csmt.storage import reporting_damage
from csmt.text.language import Language
from csmt.text.marks import MORPHEME
from csmt.text.memo import Memo

_is_splittable = regex.compile(r"[\p{L}\p{M}]{2,60}").fullmatch
_ends_in_letter = regex.compile(r"(?r)[\p{L}\p{M}]").match  # from the right
_MAX_EPOCHS = 15
_MIN_GAIN = 0.005  # nats a word, in an epoch
_MIN_UNSEEN_STEM = 3


class Morfessor:
    """Morfessor Baseline. A word is split in the same way wherever it stands; each later morph is a suffix."""

    CLASSES: ClassVar[Mapping[int, int]] = {}  # letters that count as one after a word's first morph

    def __init__(self, language: Language) -> None:
        self._language = language
        self._use({}, {})

    def _use(self, lengths: dict[str, list[int]], costs: dict[str, float]) -> None:
        self._lengths, self._costs = lengths, costs  # of each training word's morphs; of each morph
        self._segments, self._reversible = Memo(self._split), Memo(self._split_reversibly)

    def fit(self, sentences: Sequence[Sequence[str]], treebank: Path | None = None) -> None:
        """Annotation is of no use to it."""
        counts: Counter[str] = Counter()
        for token, count in Counter(chain.from_iterable(sentences)).items():
            if _is_splittable(token):
                counts[self._language.lower(token)] += count
        words = sorted(counts)
        lengths = dict(zip(words, self._search(words, [counts[word] for word in words]), strict=True)) if words else {}
        morphs: Counter[str] = Counter()
        for word in words:
            for morph in self._cut(word, lengths[word]):
                morphs[morph] += counts[word]
        total = morphs.total()
        self._use(lengths, {morph: round(math.log(total / count), 3) for morph, count in morphs.items()})

    def _search(self, words: Sequence[str], counts: Sequence[int]) -> list[list[int]]:
        text = "".join(words)
        letters = np.frombuffer((text + text.translate(self.CLASSES)).encode("utf-32-le"), np.int32)
        n_symbols = len(text) + len(words)  # each word has an end mark
        letter_costs = np.log(2 * n_symbols / np.bincount(letters)[letters])
        forest = SplitForest(
            letters,
            offsets_of(list(map(len, words))),
            len(text),
            np.concatenate([[0.0], np.cumsum(letter_costs)]),
            math.log(n_symbols / len(words)),
            np.array(counts, np.int64),
        )
        shuffled = np.random.default_rng(0).permutation
        for _ in range(_MAX_EPOCHS):
            before = forest.cost()
            forest.improve(shuffled(len(words)))
            if before - forest.cost() < _MIN_GAIN * sum(counts):
                break
        return list(map(forest.morph_lengths, range(len(words))))

    def _cut(self, word: str, lengths: Sequence[int]) -> list[str]:
        stem, *suffixes = (word[start:end] for start, end in pairwise(accumulate(lengths, initial=0)))
        return [stem, *(suffix.translate(self.CLASSES) for suffix in suffixes)]

    def _viterbi(self, word: str) -> list[int]:
        """The cheapest way to make a new word of known morphs. If there is none, it stays whole."""
        classes = word.translate(self.CLASSES)
        best: dict[int, tuple[float, list[int]]] = {0: (0.0, [])}
        for end in range(_MIN_UNSEEN_STEM, len(word) + 1):
            options = [
                (cost + self._costs[morph], [*lengths, end - start])
                for start, (cost, lengths) in best.items()
                if (morph := classes[start:end] if start else word[:end]) in self._costs
            ]
            if options:
                best[end] = min(options)
        return best[len(word)][1] if len(word) in best else [len(word)]

    def _split(self, word: str) -> Segments:
        lower = self._language.lower(word)
        if not _is_splittable(word) or len(lower) != len(word):
            return (word,)
        stem, *suffixes = self._cut(word, self._lengths.get(lower) or self._viterbi(lower))
        return (stem, *(MORPHEME + suffix for suffix in suffixes))

    def _split_reversibly(self, word: str) -> Segments:
        return self._segments[word] if self.join(self._segments[word]) == [word] else (word,)

    def segment(self, words: Sequence[str]) -> list[Segments]:
        return list(map(self._segments.__getitem__, words))

    def segment_reversibly(self, words: Sequence[str]) -> list[Segments]:
        return list(map(self._reversible.__getitem__, words))

    def join(self, segments: Sequence[str]) -> list[str]:
        """A suffix with no word before it becomes a word."""
        words: list[str] = []
        for segment in segments:
            text = segment.replace(MORPHEME, "")
            if segment.startswith(MORPHEME):
                stem = words.pop() if words and _ends_in_letter(words[-1]) else ""
                text = stem + self._allomorph(stem, text)
            if text:
                words.append(text)
        return words

    def _allomorph(self, stem: str, suffix: str) -> str:
        return suffix

    def save(self, folder: Path) -> None:
        tables = {"lengths": self._lengths, "costs": self._costs}
        (folder / "morfessor.json").write_text(json.dumps(tables, ensure_ascii=False), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path, language: Language) -> Self:
        segmenter = cls(language)
        with reporting_damage(folder / "morfessor.json"):
            segmenter._use(**json.loads((folder / "morfessor.json").read_bytes()))
        return segmenter


class AllomorphMorfessor(Morfessor):
    """Counts Turkish suffixes that differ by harmony as one: -dı, -ti and -tu are `DI` (Mermer et al. 2009)."""

    CLASSES: ClassVar[Mapping[int, int]] = str.maketrans("aeıiuüdtcç", "AAIIIIDDCC")

    def __init__(self, language: Language) -> None:
        if language.code != "tr":
            raise CsmtError(f"allomorph classes are for Turkish, not {language.code!r}; try 'morfessor'")
        super().__init__(language)

    def _allomorph(self, stem: str, suffix: str) -> str:
        return realize(suffix, sound_of(self._language.lower(stem)))
