"""ATB segmentation by labelling each letter, with SVMs or a conditional random field (RWTH's SVM and CRF)."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from csmt.arrays import Array, Ragged
from csmt.morphology.arabic.analysis import ARTICLE, NOUN, Analysis, Scheme, host_of
from csmt.morphology.arabic.grammar import fixed_analysis, guess_analyses
from csmt.morphology.arabic.linear import fit_weights, hash_features, hinge_gradient
from csmt.morphology.arabic.orthography import fold_alifs, strip_diacritics
from csmt.morphology.arabic.stem_model import StemModel
from csmt.morphology.arabic.stores import pack_lines, unpack_lines
from csmt.morphology.arabic.treebank import GoldWord, read_treebank_for
from csmt.morphology.segmenter import Segments
from csmt.storage import load_arrays, save_arrays
from csmt.text.language import Language
from csmt.text.memo import Memo

# FEMININE is a ت that becomes ة when the pronoun after it is split off.
PREFIX, STEM_BEGIN, STEM_INSIDE, FEMININE, SUFFIX_BEGIN, SUFFIX_INSIDE = range(6)
_N_LABELS = 6
_ROWS = 1 << 17
_MAX_EXAMPLES = 20_000
_GOLD_REPEATS = 2
_BATCH = 100
_EPOCHS = 4
_WINDOWS = ((0, 1), (-1, 1), (0, 2), (-1, 2), (-2, 1), (0, 3), (-3, 1), (0, 4), (-2, 3))

Labels = tuple[int, ...]


class Batch(NamedTuple):
    """The letters of some words, and every well-formed way of labelling each word."""

    is_right: Array  # by letter and label
    letters: Ragged  # a row for each labelling
    labels: Array  # parallel to `letters.values`
    labellings: Ragged  # a row for each word


class LetterClassifier(ABC):
    """A word takes the best labelling that spells real clitics. Unannotated words are labelled by `StemModel`."""

    def __init__(self, language: Language) -> None:
        self._known: set[str] = set()
        self._weights = np.zeros((_ROWS, _N_LABELS), np.float32)
        self._transitions = np.zeros((_N_LABELS, _N_LABELS), np.float32)
        self._segments = Memo(self._split)

    @abstractmethod
    def _gradient(self, scores: Array, batch: Batch) -> Array:
        """The gradient of the loss by the score of each label of each letter."""

    def fit(self, sentences: Sequence[Sequence[str]], treebank: Path | None = None) -> None:
        gold = list(chain.from_iterable(read_treebank_for(sentences, treebank)))
        teacher = StemModel()
        teacher.fit(chain.from_iterable(sentences), gold)
        counts = Counter(map(strip_diacritics, chain(*sentences, (example.word for example in gold))))
        self._known = {fold_alifs(word) for word in counts if not fixed_analysis(word)}
        words = [word for word, _ in counts.most_common(_MAX_EXAMPLES) if not fixed_analysis(word)]
        examples = [(word, _labels_of(word, teacher.rank(word)[0][0])) for word in words]
        examples += _GOLD_REPEATS * [
            (g.word, _gold_labels(g)) for g in dict.fromkeys(gold) if not fixed_analysis(g.word)
        ]
        shuffled = [examples[i] for i in np.random.default_rng(0).permutation(len(examples))]
        usable = [(word, right, every) for word, right in shuffled if right in (every := _labellings(word))]
        usable = [example for example in usable if len(example[2]) > 1]
        batches = [self._batch(usable[start : start + _BATCH]) for start in range(0, len(usable), _BATCH)]
        self._weights, self._transitions = np.zeros_like(self._weights), np.zeros_like(self._transitions)
        fit_weights(self._weights, batches, self._gradient, _EPOCHS)
        self._segments.clear()

    def segment(self, words: Sequence[str]) -> list[Segments]:
        return [self._segments[word] for word in words]

    def save(self, folder: Path) -> None:
        known = pack_lines(sorted(self._known))
        save_arrays(folder, {"known": known, "weights": self._weights, "transitions": self._transitions})

    @classmethod
    def load(cls, folder: Path, language: Language) -> Self:
        segmenter, arrays = cls(language), load_arrays(folder)
        segmenter._known = set(unpack_lines(arrays["known"]))
        segmenter._weights, segmenter._transitions = arrays["weights"], arrays["transitions"]
        return segmenter

    def _split(self, word: str) -> Segments:
        word = strip_diacritics(word)
        if fixed := fixed_analysis(word):
            return fixed.split(word, Scheme.ATB)
        analyses = _labellings(word)
        best = 0
        if len(analyses) > 1:
            scores = self._weights[list(self._features(word))].sum(axis=1)
            labels = np.array(list(analyses))
            totals = scores[np.arange(len(word)), labels].sum(axis=1)
            best = int(np.argmax(totals + self._transitions[labels[:, :-1], labels[:, 1:]].sum(axis=1)))
        return max((a.split(word, Scheme.ATB) for a in list(analyses.values())[best]), key=self._plausibility)

    def _plausibility(self, segments: Segments) -> tuple[bool, bool]:
        """Labels leave some spellings open: للبيت holds البيت, but لليلى holds ليلى."""
        host = fold_alifs(host_of(segments))
        return host in self._known, host.startswith(ARTICLE)

    def _features(self, word: str) -> Iterator[list[int]]:
        """For each letter: the letters around it, and what the corpus knows of the word cut there."""
        word = fold_alifs(word)
        padded, known = f"^^^{word}$$$", self._known
        for at, letter in enumerate(word):
            head, tail = word[:at], word[at:]
            before = "".join("01"[form in known] for form in (head, ARTICLE + head, head[:-1] + "ة", head + "ها"))
            after = "".join("01"[form in known] for form in (tail, ARTICLE + tail, tail + "ه", tail + "ة"))
            names = [f"{start}{padded[at + 3 + start : at + 3 + end]}" for start, end in _WINDOWS]
            names += [
                f"<{head}",
                f">{tail}",
                f"@{letter}{at} {len(tail)}",
                f"b{before}{tail[:3]}",
                f"a{after}{head[:3]}",
            ]
            names += [f"B{before}{min(at, 4)}{len(tail) < 4}", f"A{after}{min(len(tail), 4)}{at < 3}"]
            names.append(f"w{letter}{ARTICLE + word in known}{word + 'ة' in known}{at == 0}{len(tail) == 1}")
            yield hash_features(names, _ROWS)

    def _batch(self, examples: list[tuple[str, Labels, dict[Labels, list[Analysis]]]]) -> tuple[Array, Batch]:
        features: list[list[int]] = []
        letters: list[range] = []
        for word, _, every in examples:
            letters += [range(len(features), len(features) + len(word))] * len(every)
            features += self._features(word)
        is_right = np.eye(_N_LABELS, dtype=bool)[[label for _, right, _ in examples for label in right]]
        labels = np.array([label for _, _, every in examples for labels in every for label in labels])
        labellings = Ragged.from_lengths(np.arange(len(letters)), [len(every) for _, _, every in examples])
        return np.array(features), Batch(is_right, Ragged.from_rows(letters), labels, labellings)


class SvmSegmenter(LetterClassifier):
    """One SVM for each label, trained on letters one by one."""

    def _gradient(self, scores: Array, batch: Batch) -> Array:
        return hinge_gradient(scores, batch.is_right)


class CrfSegmenter(LetterClassifier):
    """A linear-chain CRF. A word has so few well-formed labellings that they are summed one by one."""

    _TRANSITION_STEP = 0.005

    def _gradient(self, scores: Array, batch: Batch) -> Array:
        is_right, letters, labels, labellings = batch
        follows = np.flatnonzero(letters.remaining() > 1) + 1
        steps = labels[follows - 1], labels[follows]
        parts = scores[letters.values, labels]
        parts[follows] += self._transitions[steps]
        totals, words = letters.with_values(parts).sums(), labellings.row_ids()
        shares = np.exp(totals - np.logaddexp.reduceat(totals, labellings.offsets[:-1])[words])
        is_gold = letters.with_values(~is_right[letters.values, labels]).sums() == 0
        errors = (shares - is_gold)[letters.row_ids()]
        np.subtract.at(self._transitions, steps, self._TRANSITION_STEP * errors[follows])
        gradient = np.zeros_like(scores)
        np.add.at(gradient, (letters.values, labels), errors)
        return gradient


def _labellings(word: str) -> dict[Labels, list[Analysis]]:
    """The well-formed labellings, each with the analyses that have it. The first splits nothing."""
    found: dict[Labels, list[Analysis]] = {}
    for analysis in guess_analyses(word):
        found.setdefault(_labels_of(word, analysis), []).append(analysis)
    return found


def _labels_of(word: str, analysis: Analysis) -> Labels:
    ending, pronoun = analysis.suffix
    return _labels(len(word), analysis.n_proclitics, len(pronoun), (analysis.kind, ending) == (NOUN, "ت"))


def _gold_labels(gold: GoldWord) -> Labels:
    return _labels(len(gold.word), gold.n_proclitics, len(gold.pronoun), gold.is_feminine)


def _labels(length: int, n_proclitics: int, pronoun_length: int, is_feminine: bool) -> Labels:
    inside = length - n_proclitics - pronoun_length - 1 - is_feminine
    stem = (STEM_BEGIN,) + (STEM_INSIDE,) * inside + (FEMININE,) * is_feminine
    return (PREFIX,) * n_proclitics + stem + (SUFFIX_BEGIN, SUFFIX_INSIDE, SUFFIX_INSIDE)[:pronoun_length]
