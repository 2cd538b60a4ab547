"""From the outputs of several systems for one sentence to their consensus."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csmt.arrays import Array
from csmt.combination.aligning import HypothesisAligner
from csmt.combination.hypotheses import Hypotheses, Output, Speller
from csmt.combination.lattice import Lattice, Paths
from csmt.combination.networks import Networks
from csmt.combination.outside import OutsideLm
from csmt.combination.reliability import Reliability, guess_chances
from csmt.combination.sentence import Sentence
from csmt.metrics import mbr
from csmt.text.marks import visible


@dataclass(frozen=True)
class Word:
    text: str
    systems: list[str]  # that voted for it


@dataclass(frozen=True)
class Combination:
    text: str
    words: list[Word]
    skeleton: str | None  # the system whose word order it follows; None if all abstained
    score: float


@dataclass(frozen=True)
class Consensus:
    """The parameters of a combination. Arrays with a value per system follow the order of `names`."""

    names: list[str]
    trust: Array  # a system's share of the vote
    style: Array  # the weight of its vote on case and spacing
    speller: Speller
    aligner: HypothesisAligner
    reliability: Reliability | None
    lm: OutsideLm | None
    weights: Array  # of the features

    def combine(self, outputs: Sequence[Output]) -> Combination:
        hypotheses = Hypotheses.gather(outputs, self.trust)
        if not hypotheses.texts:
            return Combination("", [], None, 0.0)
        if len(hypotheses.texts) > 1:
            lattice = self.lattice(self.sentence(hypotheses))
            paths = lattice.search(self.weights, 1)
            if len(paths.arcs.values):
                return self._describe(lattice, paths)
        return self._unchanged(hypotheses, 0)

    def alternatives(self, outputs: Sequence[Output], n: int) -> list[tuple[str, float]]:
        hypotheses = Hypotheses.gather(outputs, self.trust)
        if len(hypotheses.texts) < 2:
            return []
        lattice = self.lattice(self.sentence(hypotheses))
        paths = lattice.search(self.weights, n)
        return list(zip(map(self.speller.join, self.spell(lattice, paths)), paths.scores.tolist(), strict=True))

    def select(self, outputs: Sequence[Output]) -> Combination:
        """The whole hypothesis of highest expected BLEU against the others."""
        hypotheses = Hypotheses.gather(outputs, self.trust)
        if len(hypotheses.texts) < 2:
            return self.combine(outputs)
        return self._unchanged(hypotheses, mbr.choose(hypotheses.texts, hypotheses.weights))

    def sentence(self, hypotheses: Hypotheses) -> Sentence:
        return Sentence(hypotheses, self.speller.split(hypotheses.texts))

    def lattice(self, sentence: Sentence) -> Lattice:
        links = self.aligner.link(sentence.tokens.vocabulary, sentence.tokens.words)
        networks = Networks.build(sentence.hypotheses, sentence.tokens, *links, self.style)
        chances = self.reliability.chances(sentence) if self.reliability else guess_chances(sentence)
        return Lattice(sentence, networks, chances, self.lm)

    def spell(self, lattice: Lattice, paths: Paths) -> list[list[str]]:
        """The tokens of each path, with their case and spacing."""
        capitalizes = self._capitalizes(lattice.sentence)
        rows = paths.arcs.split(lattice.networks.forms[paths.arcs.values].tolist())
        return list(map(self.speller.capitalized, rows)) if capitalizes else rows

    def _capitalizes(self, sentence: Sentence) -> bool:
        weights = sentence.hypotheses.spread(self.style)
        return bool(2 * weights[sentence.tokens.is_capitalized].sum() >= weights.sum())

    def _describe(self, lattice: Lattice, paths: Paths) -> Combination:
        networks, hypotheses = lattice.networks, lattice.sentence.hypotheses
        [forms] = self.spell(lattice, paths)
        voters = networks.votes[networks.slots_of(paths.arcs.values)] == paths.arcs.values[:, None]
        holders = voters @ (hypotheses.shares > 0)
        words = [Word(visible(form), self._named(row)) for form, row in zip(forms, holders, strict=True)]
        [skeleton] = networks.slot_skeletons()[networks.slots_of(paths.last_arcs)]
        return Combination(self.speller.join(forms), words, self._author(hypotheses, skeleton), float(paths.scores[0]))

    def _unchanged(self, hypotheses: Hypotheses, index: int) -> Combination:
        text, systems = hypotheses.texts[index], self._named(hypotheses.shares[index] > 0)
        words = [Word(visible(token), systems) for token in self.speller.tokenize(text)]
        return Combination(text, words, self._author(hypotheses, index), 0.0)

    def _author(self, hypotheses: Hypotheses, index: int) -> str:
        return self.names[int((hypotheses.shares[index] * self.trust).argmax())]

    def _named(self, mask: Array) -> list[str]:
        return [self.names[system] for system in np.flatnonzero(mask)]
