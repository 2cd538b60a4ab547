"""Derivations of hierarchical rules. Their steps come after those that fill their gaps, and leave out the glue."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from csmt.arrays import Array, Ragged
from csmt.decoding.derivations import Derivations, Phrase
from csmt.tables.options import FIRST_GAP, SECOND_GAP

N_MARKERS = 2  # Moses counts <s> and </s> as words, and each as a rule

_OPTION = 1  # a column of a step


@dataclass(frozen=True)
class Rule(Phrase):
    """Its ranges include its gaps, which stand among its source segments as [1] and [2]."""

    gaps: list["Rule"]  # what fills each

    def moved(self, n_source: int, n_target: int) -> "Rule":
        return replace(super().moved(n_source, n_target), gaps=[gap.moved(n_source, n_target) for gap in self.gaps])


@dataclass(frozen=True)
class RuleDerivations(Derivations):
    def phrases(self, derivation: int) -> list[Phrase]:
        """The trees that glue joins."""
        return list(self._trees(derivation)[0])

    def links(self, derivation: int) -> list[tuple[int, int]]:
        return sorted(set(self._trees(derivation)[1]))

    def rescored(self, weights: Mapping[str, float]) -> "RuleDerivations":
        """Scored by their features, and in that order."""
        scores = np.sum([weights[name] * values for name, values in self.features.items()], axis=0)
        order = np.lexsort([-scores, self.scores.row_ids()])
        words, steps = self.words.take(order), self.steps.take(order)
        return replace(self, scores=self.scores.with_values(scores[order]), words=words, steps=steps)

    def _search_features(self) -> dict[str, Array]:
        steps, labels = self.steps, self.model.labels
        n_joins = steps.lengths - steps.with_values(self._n_gaps).sums()
        each_join, once = self.model.description.glue_scores
        features = {
            "word_penalty": -1.0 * (self.words.lengths + N_MARKERS),
            "phrase_penalty": steps.lengths + n_joins + N_MARKERS,
            "glue": each_join * n_joins + once,
        }
        if labels:
            fits = labels.fits(np.ascontiguousarray(steps.values[:, _OPTION]), self._n_gaps, steps.offsets)
            features["label_fit"] = steps.with_values(np.log(np.where(fits > 0, fits, 1))).sums()
            features["label_mismatch"] = -steps.with_values(fits == 0).sums()
        return features

    @cached_property
    def _n_gaps(self) -> Array:
        return self._paths.with_values(self._paths.values < 0).sums().astype(np.int32)

    @cached_property
    def _path_arcs(self) -> Array:
        """A gap has a blank one."""
        is_gap = self._paths.values < 0
        arcs = self.lattices.arcs.take(np.where(is_gap, 0, self._paths.values))
        arcs["features"][is_gap] = 0
        return arcs

    @cached_property
    def _targets(self) -> Ragged:
        """The symbols of each step, each with its link mask."""
        return Ragged(np.rec.fromarrays([self._of_words("words"), self._of_words("links")]), self._word_offsets)

    def _trees(self, derivation: int) -> tuple[list[Rule], list[tuple[int, int]]]:
        roots: list[int] = []
        fillers: dict[int, list[int]] = {}
        for step in range(*self.steps.offsets[derivation : derivation + 2]):
            n_others = len(roots) - self._n_gaps[step]
            fillers[step], roots[n_others:] = roots[n_others:], [step]

        first_token = self._token_range(derivation)[0]
        links: list[tuple[int, int]] = []

        def grow(step: int, start: int) -> Rule:
            path = self._paths[step].tolist()
            arcs = self._path_arcs[self._paths.offsets[step] : self._paths.offsets[step + 1]]
            tokens = (arcs["token"] - first_token).tolist()
            filled, end = {}, start
            for symbol, mask in self._targets[step].tolist():
                if symbol in (FIRST_GAP, SECOND_GAP):
                    filled[symbol] = grow(fillers[step][symbol - FIRST_GAP], end)
                    end = filled[symbol].target[1]
                else:
                    links.extend((token, end) for bit, token in enumerate(tokens) if mask >> bit & 1)
                    end += 1
            source = (
                filled[-path[0]].source[0] if path[0] < 0 else tokens[0],
                filled[-path[-1]].source[1] if path[-1] < 0 else tokens[-1] + 1,
            )
            segments = [f"[{-arc}]" if arc < 0 else word for arc, word in zip(path, self._segments(arcs), strict=True)]
            return Rule(source, (start, end), segments, [filled[symbol] for symbol in sorted(filled)])

        trees: list[Rule] = []
        for root in roots:
            trees.append(grow(root, trees[-1].target[1] if trees else 0))
        return trees, links
