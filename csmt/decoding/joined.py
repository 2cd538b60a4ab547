"""The derivations of lines, put together from those of their sentences."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from csmt.arrays import Array, Ragged, ranges
from csmt.decoding.derivations import Derivations, Phrase


class Joined:
    """Reads like `Derivations`. `line_offsets` gives the first sentence of each line."""

    def __init__(self, sentences: Derivations, line_offsets: Array, n_best: int) -> None:
        self._sentences = sentences
        self.new_words = sentences.new_words
        lists = [self._best_choices(range(*ends), n_best) for ends in pairwise(line_offsets.tolist())]
        widths = np.repeat([choices.shape[1] for choices in lists], list(map(len, lists)))
        self._parts = Ragged.from_lengths(np.concatenate([choices.ravel() for choices in lists]), widths)
        self.scores = Ragged.from_lengths(self._summed(sentences.scores.values), list(map(len, lists)))
        words = sentences.words.with_values(np.arange(len(sentences.words.values))).take(self._parts.values)
        self.words = Ragged(sentences.words.values[words.values], words.offsets[self._parts.offsets])
        self.tokens = list(map(sentences.tokens.__getitem__, words.values.tolist()))

    def _best_choices(self, sentences: range, n_best: int) -> Array:
        """The best ways to take one derivation of each sentence, a row for each."""
        scores = self._sentences.scores
        totals, trail = np.zeros(1), []
        for sentence in sentences:
            own = scores[sentence]
            widths = np.minimum(n_best // np.arange(1, len(totals) + 1), len(own))  # any other pair has n betters
            earlier, ranks = np.repeat(np.arange(len(totals)), widths), ranges(np.zeros_like(widths), widths)
            best = np.argsort(-(totals[earlier] + own[ranks]), kind="stable")[:n_best]
            totals = totals[earlier[best]] + own[ranks[best]]
            trail.append((earlier[best], ranks[best] + scores.offsets[sentence]))
        rows, columns = np.arange(len(totals)), []
        for earlier, derivations in reversed(trail):
            columns.append(derivations[rows])
            rows = earlier[rows]
        return np.stack(columns[::-1], axis=1)

    def _summed(self, values: Array) -> Array:
        return self._parts.with_values(values[self._parts.values]).sums()

    @cached_property
    def features(self) -> dict[str, Array]:
        return {name: self._summed(values) for name, values in self._sentences.features.items()}

    def source_tokens(self, derivation: int) -> list[str]:
        return [token for part in self._parts[derivation].tolist() for token in self._sentences.source_tokens(part)]

    def target_tokens(self, derivation: int) -> list[str]:
        return self.tokens[self.words.offsets[derivation] : self.words.offsets[derivation + 1]]

    def phrases(self, derivation: int) -> list[Phrase]:
        placed = self._placed(derivation)
        return [
            phrase.moved(source, target) for part, source, target in placed for phrase in self._sentences.phrases(part)
        ]

    def links(self, derivation: int) -> list[tuple[int, int]]:
        placed = self._placed(derivation)
        return [(source + i, target + j) for part, source, target in placed for i, j in self._sentences.links(part)]

    def sentence_starts(self, derivation: int) -> dict[int, int]:
        """For the first source token of each sentence, its first target token."""
        return {source: target for _, source, target in self._placed(derivation)}

    def _placed(self, derivation: int) -> list[tuple[int, int, int]]:
        """Each part, with the source and target tokens that come before it."""
        placed, source, target = [], 0, 0
        for part in self._parts[derivation].tolist():
            placed.append((part, source, target))
            source += len(self._sentences.source_tokens(part))
            target += len(self._sentences.words[part])
        return placed


Batch = Derivations | Joined
