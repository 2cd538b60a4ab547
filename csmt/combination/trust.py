"""How much each system's vote counts. Systems that resemble each other share one."""

from collections.abc import Sequence

import numpy as np

from csmt.arrays import Array
from csmt.metrics.additive import Bleu
from csmt.metrics.mbr import posteriors

_SAMPLE_LINES = 300
_SCORE_POWER = 5
_AGREEMENT_POWER = 2
_LIKENESS_POWER = 4


def likeness(systems: Sequence[Sequence[str]]) -> Array:
    """The BLEU, from 0 to 1, of each system against each other, on lines that both answered."""
    samples = [lines[:: len(lines) // _SAMPLE_LINES + 1] for lines in systems]
    texts = [text for row in zip(*samples, strict=True) for text in row]
    offsets = np.arange(0, len(texts) + 1, len(systems))
    table = np.ones((len(systems), len(systems)))
    for row, sample in enumerate(samples if texts else []):
        statistics = Bleu([sample]).statistics(texts, offsets)
        statistics *= statistics[:, :2].all(axis=1, keepdims=True)
        table[row] = Bleu.score(statistics.reshape(len(sample), len(systems), -1).sum(axis=0)) / 100
    np.fill_diagonal(table, 1)
    return table


def trust_by_agreement(table: Array) -> Array:
    return _trust(100 * (table.sum(axis=0) - 1) / max(len(table) - 1, 1), _AGREEMENT_POWER, table)


def trust_by_score(scores: Array, table: Array) -> Array:
    return _trust(scores, _SCORE_POWER, table)


def _trust(merits: Array, power: int, table: Array) -> Array:
    n_alike = (table**_LIKENESS_POWER).sum(axis=0)
    return posteriors(power * np.log1p(merits) - np.log(n_alike))
