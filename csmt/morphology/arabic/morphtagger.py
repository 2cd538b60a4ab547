"""BAMA's analyses, chosen in context by a hidden Markov model (RWTH's MorphTagger)."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple, Self

from csmt.arrays import Array
from csmt.morphology.arabic.analysis import FUNCTION, Analysis, Scheme
from csmt.morphology.arabic.bama import Bama
from csmt.morphology.arabic.orthography import fold_alifs, strip_diacritics
from csmt.morphology.arabic.stem_model import StemModel
from csmt.morphology.arabic.stores import pack_numbers, unpack_numbers
from csmt.morphology.arabic.treebank import GoldWord, read_treebank_for
from csmt.morphology.segmenter import Segments
from csmt.storage import load_arrays, save_arrays
from csmt.text.language import Language
from csmt.text.memo import Memo

_EDGE = "."
_PASSES = 2
_MAX_SENTENCES = 30_000
_SMOOTHING = 50  # how many transitions the unigram distribution is worth


class Reading(NamedTuple):
    analysis: Analysis
    tag: str
    score: float  # log P(analysis | word)
    segments: Segments


class MorphTagger:
    """A bigram HMM whose emissions come from `StemModel`, and whose transitions come from Viterbi training.

    Up to a constant, P(word | tag) is P(tag | word) / P(tag). So transitions are kept as P(tag | previous) / P(tag).
    """

    scheme = Scheme.ATB

    def __init__(self, language: Language) -> None:
        self._use(Bama.installed())

    def _use(self, bama: Bama) -> None:
        self._bama = bama
        self._model = StemModel(bama.analyze)
        self._transitions: dict[str, float] = {}
        self._readings = Memo(self._read)

    def fit(self, sentences: Sequence[Sequence[str]], treebank: Path | None = None) -> None:
        self._use(self._bama)
        gold = read_treebank_for(sentences, treebank)
        self._model.fit(chain.from_iterable(sentences), chain.from_iterable(gold))
        plain = [list(words) for words in sentences[:_MAX_SENTENCES]]
        choices = [[self._readings[word] for word in words] for words in plain]
        choices += [[self._attested(example) for example in examples] for examples in gold]
        self._fit_context(plain + [[example.word for example in examples] for examples in gold], choices)

    def segment(self, words: Sequence[str]) -> list[Segments]:
        return [reading.segments for reading in self._viterbi([self._readings[word] for word in words])]

    def save(self, folder: Path) -> None:
        save_arrays(folder, self._bama.to_arrays() | self._model.to_arrays() | self._context_arrays())

    @classmethod
    def load(cls, folder: Path, language: Language) -> Self:
        segmenter, arrays = cls.__new__(cls), load_arrays(folder)  # the model holds its own copy of BAMA
        segmenter._use(Bama.from_arrays(arrays))
        segmenter._model.restore(arrays)
        segmenter._restore_context(arrays)
        return segmenter

    def _read(self, word: str) -> list[Reading]:
        word = strip_diacritics(word)
        return [Reading(a, _tag(a), math.log(p), a.split(word, self.scheme)) for a, p in self._model.rank(word)]

    def _attested(self, example: GoldWord) -> list[Reading]:
        readings = self._readings[example.word]
        closest = example.closest([reading.analysis for reading in readings])
        return [reading for reading in readings if reading.analysis in closest]

    def _fit_context(self, sentences: list[list[str]], choices: list[list[list[Reading]]]) -> None:
        """`choices` holds the readings that are open to each word of each sentence."""
        for _ in range(_PASSES):
            paths = [[_EDGE, *(reading.tag for reading in self._viterbi(sentence))] for sentence in choices]
            unigrams = Counter(chain.from_iterable(paths))
            bigrams = Counter(chain.from_iterable(pairwise([*path, _EDGE]) for path in paths))
            total = unigrams.total()
            self._transitions = {tag: -math.log1p(count / _SMOOTHING) for tag, count in unigrams.items()}
            for (previous, tag), count in bigrams.items():
                lift = (count * total / unigrams[tag] + _SMOOTHING) / (unigrams[previous] + _SMOOTHING)
                self._transitions[f"{previous} {tag}"] = math.log(lift)

    def _context_arrays(self) -> dict[str, Array]:
        return pack_numbers("transitions", self._transitions)

    def _restore_context(self, arrays: Mapping[str, Array]) -> None:
        self._transitions = unpack_numbers("transitions", arrays)

    def _viterbi(self, choices: list[list[Reading]]) -> list[Reading]:
        transition = self._transitions.get
        previous, scores, pointers = [_EDGE], [0.0], []
        for readings in [*choices, [Reading(Analysis.whole(""), _EDGE, 0, ())]]:
            if len(previous) == len(readings) == 1:  # every path passes through here
                best = [(0.0, 0)]
            else:
                best = [
                    max(
                        (scores[i] + transition(f"{before} {tag}", transition(before, 0)) + score, i)
                        for i, before in enumerate(previous)
                    )
                    for _, tag, score, _ in readings
                ]
            previous, scores = [reading.tag for reading in readings], [score for score, _ in best]
            pointers.append(best)
        path, at = [], 0
        for readings, best in zip(reversed(choices), reversed(pointers), strict=False):
            at = best[at][1]
            path.append(readings[at])
        return path[::-1]


def _tag(analysis: Analysis) -> str:
    """The part of speech with its clitics. Each function word is a part of speech of its own."""
    kind, prefix, stem, suffix = analysis
    head = fold_alifs(stem) if kind == FUNCTION else kind
    return f"{prefix.conjunction}{prefix.particle}{'D' * bool(prefix.article)}:{head}{'+' * bool(suffix.pronoun)}"
