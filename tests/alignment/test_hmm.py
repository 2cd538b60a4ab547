"""The kernel against a dense HMM whose null states are spelled out."""

import numpy as np
import pytest

from csmt.alignment.model import Habits, Lexicon, Model
from csmt.alignment.units import Sentences
from csmt.arrays import Ragged
from csmt.ext.hmm import N_JUMPS

REACH = (N_JUMPS - 3) // 2
N_WORDS, N_STEMS, N_CLASSES = 60, 9, 4


def bucket(distance):
    return distance + REACH if abs(distance) <= REACH else N_JUMPS - 2 + (distance > 0)


def dense_hmm(emissions, nulls, classes, jumps):
    """Posteriors [word given, word made] and jump counts. State p is position p, and state n + p its null."""
    n = len(emissions) + 2
    moves = np.zeros((n, n))
    buckets = np.array([[bucket(to - at) for to in range(1, n)] for at in range(n - 1)])
    for at, row in enumerate(buckets):
        moves[at, 1:] = jumps[classes[at], row] / np.bincount(row)[row]
        moves[at] /= moves[at].sum()
    transitions = np.tile(np.hstack([moves, np.eye(n)]), (2, 1))
    outputs = [np.r_[0, column, 0, np.full(n, null)] for column, null in zip(emissions.T, nulls, strict=True)]
    steps = [transitions * output for output in [*outputs, np.eye(2 * n)[n - 1]]]
    forward, backward = [np.eye(2 * n)[0]], [np.ones(2 * n)]
    for step, reverse_step in zip(steps, steps[::-1], strict=True):
        forward.append(forward[-1] @ step)
        backward.insert(0, reverse_step @ backward[0])
    used = [a[:, None] * step * b / forward[-1].sum() for a, step, b in zip(forward, steps, backward[1:], strict=False)]
    taken = sum(used)[:, :n].reshape(2, n, n).sum(axis=0)
    counts = np.zeros(jumps.shape)
    np.add.at(counts, (classes[:, None], buckets), taken[:-1, 1:])
    return np.array([step.sum(axis=0)[1 : n - 1] for step in used[:-1]]).T, counts


@pytest.mark.parametrize("has_jumps", [False, True])
def test_posteriors_and_jump_counts_are_exact(has_jumps):
    rng = np.random.default_rng(1)
    shapes = [(1, 1), (1, 9), (2, 3), (6, 7), (7, 8), (8, 1), (9, 10), (14, 15), (31, 18), (3, 40)]
    units = [np.array([rng.integers(N_STEMS, size=N_WORDS), np.arange(N_WORDS)], np.int32) for _ in range(2)]
    corpora = [Ragged.from_rows([rng.integers(N_WORDS, size=shape[side]) for shape in shapes]) for side in range(2)]
    lexicons, ratios = [], np.ones((N_WORDS, N_WORDS, 2))
    for level, size in enumerate((N_STEMS, N_WORDS)):
        is_listed = rng.random((size, size)) < 0.4
        table, backoffs = rng.exponential(3, (size, size, 2)) * is_listed[..., None], rng.random((2, size))
        lexicons.append(Lexicon(np.argwhere(is_listed), table[is_listed], *backoffs))
        sources, targets = np.meshgrid(units[0][level], units[1][level], indexing="ij")
        ratios = table[sources, targets] + np.stack([backoffs[0][sources], backoffs[1][targets]], axis=2) * ratios
    habits = [
        Habits(
            rng.random(N_WORDS, np.float32),
            rng.integers(1, N_CLASSES, N_WORDS, np.int32),
            rng.random((N_CLASSES, N_JUMPS), np.float32) if has_jumps else None,
        )
        for _ in range(2)
    ]

    found = Model(lexicons, habits).posteriors(list(map(Sentences, corpora, units)), 0, counts_jumps=True)

    for side in range(2):
        jump_counts = 0
        for row, shape in enumerate(shapes):
            emissions = ratios[np.ix_(corpora[0][row], corpora[1][row])][..., side]
            actual = found.links.with_values(found.probabilities)[row][:, side].reshape(shape)
            emissions, actual = (emissions.T, actual.T) if side else (emissions, actual)
            nulls = habits[1 - side].nulls[corpora[1 - side][row]]
            if has_jumps:
                classes = np.r_[0, habits[side].classes[corpora[side][row]]]
                expected, counts = dense_hmm(emissions, nulls, classes, habits[side].jumps)
                jump_counts += counts
            else:
                expected = emissions / (emissions.sum(axis=0) + nulls * len(emissions))
            np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-7)
        if has_jumps:
            np.testing.assert_allclose(found.jump_counts[side], jump_counts, rtol=1e-4, atol=1e-7)
