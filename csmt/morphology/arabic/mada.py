"""BAMA's analyses, ranked by an SVM for each morphological feature, and split by a scheme (after MADA)."""

from collections.abc import Mapping, Sequence

import numpy as np

from csmt.arrays import Array
from csmt.morphology.arabic.analysis import FUNCTION, OTHER, Analysis, Scheme
from csmt.morphology.arabic.bama import Bama
from csmt.morphology.arabic.linear import fit_weights, hash_features, hinge_gradient
from csmt.morphology.arabic.morphtagger import MorphTagger, Reading
from csmt.morphology.arabic.orthography import normalize_orthography
from csmt.morphology.arabic.stores import pack_lines, unpack_lines
from csmt.morphology.segmenter import Segments
from csmt.text.memo import Memo

_ROWS = 1 << 15
_MAX_EXAMPLES = 60_000
_BATCH = 500
_EPOCHS = 2
_SVM_WEIGHT = 0.5  # against the log probability of the analysis out of context


class MadaAtb(MorphTagger):
    """The SVMs see a word and its neighbours. Where no annotation decides, they learn from the HMM's choices."""

    def _use(self, bama: Bama) -> None:
        super()._use(bama)
        self._columns: dict[str, int] = {}
        self._weights = np.zeros((_ROWS, 0), np.float32)
        self._features = Memo(self._describe)

    def segment(self, words: Sequence[str]) -> list[Segments]:
        padded = ["", *words, ""]
        return [self._choose(padded, position) for position in range(1, len(padded) - 1)]

    def _choose(self, words: list[str], position: int) -> Segments:
        readings = self._readings[words[position]]
        if all(reading.segments == readings[0].segments for reading in readings):
            return readings[0].segments
        margins = self._weights[self._window(words, position)].sum(axis=0).tolist()

        def score(reading: Reading) -> float:
            columns = map(self._columns.get, _values(reading.analysis))
            return reading.score + _SVM_WEIGHT * sum(-1 if at is None else margins[at] for at in columns)

        return max(readings, key=score).segments

    def _window(self, words: list[str], position: int) -> list[int]:
        features = self._features
        return features[words[position - 1]][0] + features[words[position]][1] + features[words[position + 1]][2]

    def _describe(self, word: str) -> tuple[list[int], ...]:
        """The features of a word as the left neighbour, as the word itself, and as the right neighbour."""
        tags = [reading.tag for reading in self._readings[word]] if word else [""]
        text = normalize_orthography(word)
        shared = [f"={text}", f"t{tags[0]}", f"${text[-1:]}"]
        own = [f"^{text[:1]}", f"^^{text[:2]}", f"^^^{text[:3]}", f"$${text[-2:]}", f"$$${text[-3:]}", " ".join(tags)]
        roles = ["<" + name for name in shared], shared + own, [">" + name for name in shared]
        return tuple(hash_features(names, _ROWS) for names in roles)

    def _fit_context(self, sentences: list[list[str]], choices: list[list[list[Reading]]]) -> None:
        super()._fit_context(sentences, choices)
        windows, labels = [], []
        columns = self._columns
        # Annotated sentences come last, and must not be the ones left out.
        for words, open_readings in zip(reversed(sentences), reversed(choices), strict=True):
            padded = ["", *words, ""]
            for position, reading in enumerate(self._viterbi(open_readings), 1):
                if reading.analysis.kind not in (FUNCTION, OTHER):
                    windows.append(self._window(padded, position))
                    labels.append([columns.setdefault(value, len(columns)) for value in _values(reading.analysis)])
            if len(windows) >= _MAX_EXAMPLES:
                break
        self._weights = np.zeros((_ROWS, len(columns)), np.float32)
        if not windows:
            return
        features, is_right = np.array(windows), np.zeros((len(labels), len(columns)), bool)
        np.put_along_axis(is_right, np.array(labels), True, axis=1)
        batches = np.array_split(np.random.default_rng(0).permutation(len(labels)), len(labels) // _BATCH + 1)
        fit_weights(self._weights, [(features[rows], is_right[rows]) for rows in batches], hinge_gradient, _EPOCHS)
        self._weights = self._weights.astype(np.float16).astype(np.float32)

    def _context_arrays(self) -> dict[str, Array]:
        return {"columns": pack_lines(self._columns), "weights": self._weights.astype(np.float16)}

    def _restore_context(self, arrays: Mapping[str, Array]) -> None:
        self._columns = {value: column for column, value in enumerate(unpack_lines(arrays["columns"]))}
        self._weights = arrays["weights"].astype(np.float32)


class MadaD1(MadaAtb):
    scheme = Scheme.D1


class MadaD2(MadaAtb):
    scheme = Scheme.D2


class MadaD3(MadaAtb):
    scheme = Scheme.D3


def _values(analysis: Analysis) -> list[str]:
    """The value of each feature: part of speech, conjunction, particle, article, person, ending and pronoun."""
    return [f"{slot}={value}" for slot, value in enumerate((analysis.kind, *analysis.prefix, *analysis.suffix))]
