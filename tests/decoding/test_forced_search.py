import math
import random

import numpy as np
import pytest

from csmt.arrays import Ragged, offsets_of
from csmt.decoding.derivations import MATCH
from csmt.decoding.forced import SKIP_COST, force
from csmt.tables.options import NO_IDS, REORDERING_FEATURES, Options

N_BEST = 15


def random_sentence(rng):
    """Its length, its reference, and its options as (start, end, words, score, reordering scores)."""
    length, reference = rng.randint(1, 4), rng.choices([3, 4, 5], k=rng.randint(1, 5))
    options = []
    for start in range(length):
        for end in range(start + 1, length + 1):
            for _ in range(rng.choice([0, 1, 2, 4])):
                first = rng.randrange(len(reference))
                words = reference[first : first + rng.randint(0, 3)] if rng.random() < 0.9 else [rng.randint(3, 9)]
                options.append((start, end, words, -rng.random(), [-rng.random() for _ in range(6)]))
    return length, reference, options


def every_derivation(length, reference, options, weights, limit, covered=frozenset(), before=None):
    """(score, options) by trying everything, under Moses' rules for jumps and orientations."""
    if len(covered) == length:
        yield from [] if reference else [(0, [])]
        return
    gap, position = min(set(range(length)) - covered), before[1] if before else 0
    for option in options + [(at, at + 1, [], -SKIP_COST, [0] * 6) for at in range(length)]:
        start, end, words, score, reordering = option
        span = set(range(start, end))
        if span & covered or words != reference[: len(words)]:
            continue
        if start != gap and max(abs(start - position), end - gap) > limit:
            continue
        way = 0 if start == position else 1 if before and end == before[0] else 2
        score += weights["phrase_penalty"] - weights["word_penalty"] * len(words)
        score += weights[REORDERING_FEATURES[way]] * reordering[way] - weights["distortion"] * abs(start - position)
        score += weights[REORDERING_FEATURES[3 + way]] * before[4][3 + way] if before else 0
        rest = every_derivation(length, reference[len(words) :], options, weights, limit, covered | span, option)
        for more, steps in rest:
            yield score + more, [option] * (option in options) + steps


@pytest.mark.parametrize("seed", range(12))
def test_the_best_derivations_are_those_of_brute_force(seed):
    rng = random.Random(seed)
    sentences = [random_sentence(rng) for _ in range(12)]
    weights = {
        name: rng.random() / 4 for name in [*REORDERING_FEATURES, "distortion", "word_penalty", "phrase_penalty"]
    }
    limit = rng.choice([0, 2, 3, 9])
    nodes = offsets_of([length + 1 for length, _, _ in sentences])
    listed = [option for _, _, options in sentences for option in options]
    spans = [(node + o[0], node + o[1]) for node, (*_, own) in zip(nodes, sentences, strict=False) for o in own]
    matches = np.array([(start, end, row, end - start, 0, -1, 0) for row, (start, end) in enumerate(spans)], MATCH)
    words, ids = Ragged.from_rows([option[2] for option in listed]), np.arange(len(listed) + 1)
    scores, reorderings = np.float32([[option[3]] for option in listed]), np.float32([option[4] for option in listed])
    options = Options(ids, scores, words.offsets, words.values, np.zeros_like(words.values), NO_IDS, ids, reorderings)
    references = Ragged.from_rows([reference for _, reference, _ in sentences])

    found, used = force(options, matches, nodes, references, weights, limit, False, 10_000, N_BEST)
    assert np.count_nonzero(found.lengths) > 0
    for sentence, scores, derivations in zip(sentences, found.tolist(), found.split(used.tolist()), strict=True):
        expected = sorted(every_derivation(*sentence, weights, limit), reverse=True)
        # The search may pass over derivations that skip many words.
        near = [score for score, _ in expected[:N_BEST] if score > -2 * SKIP_COST]
        assert scores[: len(near)] == pytest.approx(near, abs=1e-4)
        for score, steps in zip(scores, derivations, strict=True):
            steps = [listed[option] for option in steps]
            assert any(steps == other and math.isclose(score, its, abs_tol=1e-4) for its, other in expected)
