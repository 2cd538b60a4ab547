import math
import random
from collections import Counter
from itertools import pairwise

import pytest
from lm.lm_cases import sentences

from csmt.arrays import Ragged
from csmt.errors import CsmtError
from csmt.lm.classes import cluster_words
from csmt.text.vocabulary import BEGIN, END, UNKNOWN, index_corpus


def likelihood(rows, classes):
    pairs = Counter(pair for row in rows for pair in pairwise([BEGIN, *(classes[word] for word in row), END]))
    firsts, seconds = Counter(), Counter()
    for (first, second), count in pairs.items():
        firsts[first] += count
        seconds[second] += count
    return sum(count * math.log(count / firsts[a] / seconds[b]) for (a, b), count in pairs.items())


@pytest.mark.parametrize("seed", range(3))
def test_no_single_move_raises_the_likelihood(seed):
    vocabulary, corpus = index_corpus(sentences(seed, n=150, n_words=20))
    rows, classes = corpus.tolist(), cluster_words(corpus, len(vocabulary), 4).tolist()
    reached = likelihood(rows, classes)
    for word in range(3, len(vocabulary)):
        for other in range(3, 7):
            assert likelihood(rows, [*classes[:word], other, *classes[word + 1 :]]) <= reached + 1e-5


def test_parts_of_speech_are_found():
    rng = random.Random(0)
    kinds = [range(3, 6), range(6, 26), range(26, 40)]
    corpus = Ragged.from_rows([[rng.choice(kinds[kind]) for kind in (0, 1, 2, 0, 1)] for _ in range(500)])
    classes = cluster_words(corpus, 42, 3)
    assert sorted(tuple(set(classes[kind])) for kind in kinds) == [(3,), (4,), (5,)]
    assert classes[[0, 1, 2, 40, 41]].tolist() == [UNKNOWN, BEGIN, END, UNKNOWN, UNKNOWN]


def test_more_classes_than_words():
    assert cluster_words(Ragged.from_rows([[3, 4]]), 5, 50).tolist() == [0, 1, 2, 3, 4]
    assert cluster_words(Ragged.from_rows([[]]), 4, 50).tolist() == [0, 1, 2, 0]
    with pytest.raises(CsmtError, match="from 1 to"):
        cluster_words(Ragged.from_rows([[3]]), 4, 0)
