import math
from itertools import product

import numpy as np
import pytest
from pipeline.corpus import BOOK, entries, train

from csmt.errors import CsmtError
from csmt.pipeline import cooccurrence
from csmt.pipeline.significance import significance


def fisher(joint, source, target, total):
    ways = sum(math.comb(source, n) * math.comb(total - source, target - n) for n in range(joint, target + 1))
    return math.log(math.comb(total, target)) - math.log(ways)


def test_significance_is_that_of_exact_arithmetic():
    sizes = [1, 2, 3, 10, 40, 150, 299, 300]
    cases = [(j, s, t) for j, s, t in product(sizes, repeat=3) if s + t - 300 <= j <= min(s, t)]
    expected = [fisher(j, s, t, 300) if j * 300 > s * t else 0 for j, s, t in cases]
    assert significance(*np.array(cases, np.int32).T, 300) == pytest.approx(expected, abs=1e-6)


def test_exactly_the_significant_pairs_and_those_of_single_words_stay(tmp_path, monkeypatch):
    monkeypatch.setattr(cooccurrence, "_BATCH_TOKENS", 200)
    sides = [[line.lower().split() for line in BOOK[code][:250]] for code in ("tr", "en")]
    pairs = [tuple(map(" ".join, pair)) for pair in zip(*sides, strict=True)]
    whole, pruned = (
        train(tmp_path / str(on), more=pairs, size=0, tokenized=True, significance_pruning=on).model
        for on in (False, True)
    )
    total = whole.description.about["pairs"]
    assert total == len(pairs)

    def holding(side, phrase):
        words = (whole.source_words, whole.target_words)[side].words
        text = f" {' '.join(words[word] for word in phrase)} "
        return {at for at, pair in enumerate(pairs) if text in f" {pair[side]} "}

    def stays(source, target):
        one, other = holding(0, source), holding(1, target)
        return len(source) == 1 or fisher(len(one & other), len(one), len(other), total) > math.log(total) + 0.01

    before, after = entries(whole), entries(pruned)
    assert after.keys() == {pair for pair in before if stays(*pair)} != before.keys()
    assert any(len(source) > 1 for source, _ in after)
    assert all(np.array_equal(scores, before[pair]) for pair, scores in after.items())


def test_other_decoders_refuse_it(tmp_path):
    with pytest.raises(CsmtError, match="is for --decoder phrase"):
        train(tmp_path, decoder="forced", significance_pruning=True)
