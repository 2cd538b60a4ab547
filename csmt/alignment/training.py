"""Training both directions together by EM: IBM model 1, then HMMs."""

from collections.abc import Sequence

import numpy as np

from csmt.alignment.counts import PairCounts, expect
from csmt.alignment.decoding import SYMMETRIZATIONS, decode
from csmt.alignment.estimation import Estimator
from csmt.alignment.model import Model
from csmt.alignment.symmetrization import DEFAULT_HEURISTIC, require_known
from csmt.alignment.units import Sentences, Units
from csmt.arrays import Ragged
from csmt.progress import track
from csmt.text.vocabulary import Vocabulary

MODEL1_ROUNDS = 3
HMM_ROUNDS = 5
FULL_ROUNDS = 2  # the rounds before these last ones read only a sample of a large corpus
SAMPLE_CELLS = 5_000_000
POSTERIOR_FLOOR = 0.05


def align_corpus(
    source_words: Vocabulary,
    source: Ragged,
    target_words: Vocabulary,
    target: Ragged,
    *,
    symmetrization: str = DEFAULT_HEURISTIC,
    threads: int = 1,
) -> Ragged:
    """Train on a corpus and return its links. Memory grows with the product of the longest pair's lengths."""
    require_known(symmetrization, SYMMETRIZATIONS)
    units = [Units.of(source_words), Units.of(target_words)]
    sides = [units[0].describe(source_words, source), units[1].describe(target_words, target)]
    model, _ = train_model(units, sides, threads)
    return decode(model, sides, symmetrization, threads)[0]


def train_model(
    units: Sequence[Units], sides: Sequence[Sentences], threads: int, monolingual: bool = False
) -> tuple[Model, PairCounts]:
    """The model, and the counts of word pairs that it was estimated from."""
    cells = sides[0].corpus.lengths * sides[1].corpus.lengths
    rows = np.flatnonzero(cells)
    if len(rows) < len(cells):
        sides = [side.take(rows) for side in sides]
    sample = [side.take(np.arange(0, len(rows), cells.sum() // SAMPLE_CELLS + 1)) for side in sides]
    # In very long sentences, such as those split into letters, even the likeliest links start out small.
    floor = min(POSTERIOR_FLOOR, len(rows) / max(len(sides[0].corpus.values), 1))

    estimator = Estimator(units, sides, threads, monolingual)
    model = estimator.uniform()
    n_rounds = MODEL1_ROUNDS + HMM_ROUNDS
    for done in track(range(n_rounds), "aligning"):
        seen = sample if done < n_rounds - FULL_ROUNDS else sides
        pairs, jump_counts = expect(model, seen, floor if done else 0, threads)
        frequencies = [side.frequencies() for side in seen]
        if done < MODEL1_ROUNDS:
            habits = estimator.first_habits(has_jumps=done == MODEL1_ROUNDS - 1)
        else:
            habits = estimator.habits(pairs, jump_counts, frequencies)
        model = Model(estimator.lexicons(pairs, frequencies), habits)
    return model, pairs
