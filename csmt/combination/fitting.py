"""Setting a combination's parameters: from the systems' agreement, or from references."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from csmt.arrays import Array, offsets_of
from csmt.combination.aligning import HypothesisAligner
from csmt.combination.consensus import Consensus
from csmt.combination.hypotheses import Hypotheses, Speller
from csmt.combination.lattice import DEFAULT_WEIGHTS, UNTUNED_WEIGHTS, Lattice
from csmt.combination.outputs import System
from csmt.combination.outside import OutsideLm
from csmt.combination.reliability import Reliability, style_weights
from csmt.combination.selection import select_systems
from csmt.combination.trust import likeness, trust_by_agreement, trust_by_score
from csmt.parallel import map_in_order
from csmt.progress import say, track
from csmt.tuning.tuner import METRICS, Candidates, tune

_SAMPLE_LINES = 2000
_N_BEST = 30


@dataclass(frozen=True)
class Settings:
    metric: str
    optimizer: str
    rounds: int
    seed: int
    threads: int


def untuned(systems: Sequence[System], speller: Speller, lm: OutsideLm | None, threads: int) -> Consensus:
    """Train the aligner, and trust each system by its agreement with the others."""
    lines = [system.best_lines().lines for system in systems]
    trust = trust_by_agreement(likeness(lines))
    rows = list(zip(*lines, strict=True))[:: len(lines[0]) // _SAMPLE_LINES + 1]
    aligner = HypothesisAligner.train([list(map(speller.words, dict.fromkeys(row))) for row in rows], threads)
    weights = np.array(list(UNTUNED_WEIGHTS.values()))
    return Consensus([system.name for system in systems], trust, trust, speller, aligner, None, lm, weights)


class Fitter:
    """Fits `start`, an untuned combination of all the systems, to references."""

    def __init__(
        self, start: Consensus, systems: Sequence[System], references: list[list[str]], settings: Settings
    ) -> None:
        self._start, self._systems, self._references, self._settings = start, systems, references, settings
        self._metric = METRICS[settings.metric](references)
        self._reference_tokens = [start.speller.split(lines) for lines in zip(*references, strict=True)]
        lines = [system.best_lines().lines for system in systems]
        self._scores, self._likeness = np.array(list(map(self._score, lines))), likeness(lines)

    def fit(self, selects: bool) -> tuple[Consensus, float]:
        """The tuned combination and its score; the best system alone, unless the combination beats it."""
        ranking = np.argsort(-self._scores, kind="stable").tolist()
        say(f"best system: {self._systems[ranking[0]].name}, {self._metric.name} {self._scores.max():.2f}")
        tuned = self._tune(sorted(ranking), np.array(list(DEFAULT_WEIGHTS.values())))
        if selects:
            chosen = select_systems(ranking, lambda members: self._try(sorted(members), tuned[0].weights))
            if len(chosen) < len(ranking):
                tuned = max(tuned, self._tune(sorted(chosen), tuned[0].weights), key=lambda result: result[1])
        if tuned[1] > self._scores.max():
            return tuned
        say("no combination beats the best system, so it is used alone")
        return self._among(ranking[:1]), float(self._scores.max())

    def _score(self, lines: list[str]) -> float:
        return float(self._metric.score(self._metric.statistics(lines, np.arange(len(lines) + 1)).sum(axis=0)))

    def _among(self, members: list[int]) -> Consensus:
        trust = trust_by_score(self._scores[members], self._likeness[np.ix_(members, members)])
        return replace(self._start, names=[self._systems[member].name for member in members], trust=trust, style=trust)

    def _try(self, members: list[int], weights: Array) -> float:
        return self._score(self._prepare(members)[1](weights, 1).texts)

    def _tune(self, members: list[int], weights: Array) -> tuple[Consensus, float]:
        consensus, decode = self._prepare(members)
        tunable = np.array([name != "outside_lm" or consensus.lm is not None for name in DEFAULT_WEIGHTS])
        tuning = tune(lambda w: decode(w, _N_BEST), self._references, weights, tunable=tunable, **vars(self._settings))
        return replace(consensus, weights=tuning.weights), tuning.score

    def _prepare(self, members: list[int]) -> tuple[Consensus, Callable[[Array, int], Candidates]]:
        """A combination of some systems, and a function from weights and a list size to its candidates."""
        consensus, threads = self._among(members), self._settings.threads
        rows = zip(*(self._systems[member].outputs for member in members), strict=True)
        gathered = [Hypotheses.gather(row, consensus.trust) for row in rows]
        disputed = [line for line, hypotheses in enumerate(gathered) if len(hypotheses.texts) > 1]
        sentences = [consensus.sentence(gathered[line]) for line in disputed]
        if sentences:
            references = [self._reference_tokens[line] for line in disputed]
            reliability, style = Reliability.fit(sentences, references), style_weights(sentences, references)
            consensus = replace(consensus, reliability=reliability, style=style)
        built = track(map_in_order(consensus.lattice, sentences, threads), "building networks", len(sentences))
        lattices: dict[int, Lattice] = dict(zip(disputed, built, strict=True))

        def decode(weights: Array, n_best: int) -> Candidates:
            def candidates(line: int) -> tuple[list[str], Array]:
                if line not in lattices:
                    return gathered[line].texts or [""], np.zeros((1, len(weights)))
                paths = lattices[line].search(weights, n_best)
                return list(map(consensus.speller.join, consensus.spell(lattices[line], paths))), paths.features

            lists, features = zip(*map_in_order(candidates, range(len(gathered)), threads), strict=True)
            texts = [text for entries in lists for text in entries]
            return Candidates(texts, np.vstack(features), offsets_of(list(map(len, lists))))

        return consensus, decode
