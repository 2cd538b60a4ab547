"""Parameters from expected counts: the M-step. Prior weights are in counts."""

from collections.abc import Sequence

import numpy as np

from csmt.alignment.counts import PairCounts
from csmt.alignment.model import Habits, Lexicon, Model
from csmt.alignment.units import Sentences, Units
from csmt.arrays import Array
from csmt.ext.hmm import N_JUMPS
from csmt.parallel import map_in_order

NULL_ODDS = 0.2
BACKOFF_PRIOR = 10.0
SAME_SPELLING_PRIOR = 1.0
MONOLINGUAL_PRIOR = 20.0
SPARSITY = 1.0
SMALL_CORPUS_TOKENS = 2000  # below this the lexical priors shrink, or they would outweigh all the evidence
NULL_PRIOR = 5.0
JUMP_PRIOR = 100.0
N_JUMP_CLASSES = 300  # the start, the rare words together, and each of the commonest words


class Estimator:
    def __init__(self, units: Sequence[Units], sides: Sequence[Sentences], threads: int, monolingual: bool) -> None:
        self._units = [side.units for side in sides]
        self._classes = [_jump_classes(side.frequencies()) for side in sides]
        self._sizes, self._seeds = [], []
        self._threads = threads
        self._caution = min(1, (len(sides[0].corpus.values) + 1) / SMALL_CORPUS_TOKENS)
        seed = MONOLINGUAL_PRIOR if monolingual else SAME_SPELLING_PRIOR
        for source, target in zip(units[0].levels, units[1].levels, strict=True):
            twins = target.lookup(source.words)
            shared = np.flatnonzero(twins)
            self._sizes.append((len(source), len(target)))
            self._seeds.append(PairCounts(shared, twins[shared], np.full(len(shared), seed)))

    def uniform(self) -> Model:
        none = np.zeros((0, 2))
        lexicons = [Lexicon(none, none, *map(np.ones, sizes)) for sizes in self._sizes]
        return Model(lexicons, self.first_habits(has_jumps=False))

    def first_habits(self, has_jumps: bool) -> list[Habits]:
        jumps = np.ones((N_JUMP_CLASSES, N_JUMPS), np.float32)
        jumps[:, [N_JUMPS // 2, -2, -1]] = 3  # one step on, and the two weights that all long jumps share
        return [
            Habits(np.full(len(classes), NULL_ODDS, np.float32), classes, jumps if has_jumps else None)
            for classes in self._classes
        ]

    def lexicons(self, pairs: PairCounts, frequencies: Sequence[Array]) -> list[Lexicon]:
        def at_level(level: int) -> Lexicon:
            sources, targets = units = [side[level] for side in self._units]
            stemmed = PairCounts(sources.take(pairs.sources), targets.take(pairs.targets), pairs.counts)
            unit_frequencies = list(map(np.bincount, units, frequencies, self._sizes[level]))
            return _lexicon(PairCounts.merge([stemmed, self._seeds[level]]), unit_frequencies, self._caution)

        return list(map_in_order(at_level, range(len(self._sizes)), self._threads))

    def habits(self, pairs: PairCounts, jump_counts: Sequence[Array], frequencies: Sequence[Array]) -> list[Habits]:
        return [
            Habits(_null_odds(np.bincount(words, pairs.counts, len(seen)), seen), classes, _jump_weights(jumps))
            for words, seen, classes, jumps in zip(
                (pairs.sources, pairs.targets), frequencies, self._classes, jump_counts, strict=True
            )
        ]


def _lexicon(pairs: PairCounts, frequencies: Sequence[Array], caution: float) -> Lexicon:
    # Small counts shrink most, as under a sparse prior, so a rare word cannot collect its neighbours' links.
    kept = pairs.counts**2 / (pairs.counts + caution * SPARSITY)
    units = (pairs.sources, pairs.targets)
    ratios, backoffs = [], []
    for given, made in ((0, 1), (1, 0)):
        totals = np.bincount(units[given], pairs.counts, len(frequencies[given])) + caution * BACKOFF_PRIOR
        unigrams = (frequencies[made] + 0.5) / (frequencies[made] + 0.5).sum()
        ratios.append(kept / (totals.take(units[given]) * unigrams.take(units[made])))
        backoffs.append(1 - np.bincount(units[given], kept, len(totals)) / totals)
    return Lexicon(np.stack(units, axis=1), np.stack(ratios, axis=1), *backoffs)


def _null_odds(linked: Array, frequencies: Array) -> Array:
    """Only the words' shares of the null are learnt. Its total is fixed, or agreement would feed it without end."""
    unlinked = np.maximum(frequencies - linked, 0)
    usual_rate = (unlinked.sum() + 1) / (frequencies.sum() + 1)
    return (NULL_ODDS * (unlinked / usual_rate + NULL_PRIOR) / (frequencies + NULL_PRIOR)).astype(np.float32)


def _jump_classes(frequencies: Array) -> Array:
    commonest = np.argsort(-frequencies, kind="stable")[: N_JUMP_CLASSES - 2]
    classes = np.ones(len(frequencies), np.int32)
    classes[commonest] = np.arange(len(commonest)) + 2
    return classes


def _jump_weights(counts: Array) -> Array:
    overall = counts.sum(axis=0) + 1
    return (counts + JUMP_PRIOR * overall / overall.sum()).astype(np.float32)
