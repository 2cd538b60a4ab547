import math
import random
from collections import Counter

import numpy as np
import pytest
from sacrebleu.metrics import BLEU, CHRF

from csmt.metrics import mbr
from csmt.metrics.additive import Bleu, Chrf

PIECES = [
    "a",
    "a",
    "b",
    "ç",
    "The",
    " ",
    " ",
    " ",
    " ",
    ".",
    ",",
    "3",
    "-",
    "&amp;",
    "(",
    "'",
    "\u00a0",
    "<skipped>",
    "😀",
]


def noise(rng, n):
    return ["".join(rng.choices(PIECES, k=rng.choice([0, 2, 10, 40]))) for _ in range(n)]


@pytest.mark.parametrize("n_references", [1, 3])
@pytest.mark.parametrize(("ours", "theirs"), [(Bleu, BLEU), (Chrf, CHRF)])
def test_statistics_and_scores_equal_sacrebleus(ours, theirs, n_references):
    rng = random.Random(n_references)
    references = [noise(rng, 150) for _ in range(n_references)]
    texts = noise(rng, 450)
    metric, oracle = ours(references), theirs()
    statistics = metric.statistics(texts, np.arange(0, 451, 3))
    repeated = [[line for line in lines for _ in range(3)] for lines in references]
    expected = oracle._extract_corpus_statistics(texts, repeated)
    assert statistics.tolist() == expected
    assert metric.score(statistics) == pytest.approx([oracle._compute_score_from_stats(row).score for row in expected])
    assert metric.score(statistics.sum(axis=0)) == pytest.approx(oracle.corpus_score(texts, repeated).score)


def test_expected_bleu_equals_the_quadratic_computation():
    rng = random.Random(0)
    rows = [rng.choices("abc", k=rng.randint(1, 9)) for _ in range(20)]
    shares = mbr.posteriors([rng.random() for _ in rows], 3)

    def ngrams(row, n):
        return Counter(tuple(row[i : i + n]) for i in range(len(row) - n + 1))

    def slowly(row):
        product = 1
        for n in range(1, 5):
            matches = shares @ [(ngrams(row, n) & ngrams(other, n)).total() for other in rows]
            product *= (matches + (n > 1)) / (ngrams(row, n).total() + (n > 1))
        return product**0.25 * min(1, math.exp(1 - shares @ list(map(len, rows)) / len(row)))

    assert mbr.expected_bleu([" ".join(row) for row in rows], 7 * shares) == pytest.approx(list(map(slowly, rows)))


def test_mbr_prefers_the_consensus_unless_one_text_dominates():
    texts = ["something else entirely here", "the cat sat down", "the cat sat up", "a cat sat down", ""]
    assert mbr.choose(texts, [1.2, 1, 1, 1, 1]) == 1
    assert mbr.choose(texts, [9, 1, 1, 1, 1]) == 0
    assert mbr.choose([""], [1]) == 0
