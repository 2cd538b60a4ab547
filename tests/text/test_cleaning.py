import re

import numpy as np
import pytest

from csmt.arrays import Ragged
from csmt.progress import reporting
from csmt.text.cleaning import usable_pairs, warn_if_in_training, warn_if_shifted
from csmt.text.reading import read_text


@pytest.fixture
def said(capsys):
    with reporting():
        yield lambda: capsys.readouterr().err


def side(lengths):
    return Ragged.from_lengths(np.zeros(sum(lengths), np.int32), lengths)


def parallel_lengths(n, seed=0):
    rng = np.random.default_rng(seed)
    source = rng.integers(2, 20, n)
    return source, np.maximum(1, source * rng.lognormal(0.2, 0.25, n)).astype(int)


def test_skipped_pairs_are_counted_once(said):
    kept = usable_pairs(side([3, 0, 101, 1, 100, 1, 200]), side([4, 2, 90, 10, 100, 9, 0]))
    assert kept.tolist() == [0, 4, 5]
    assert re.search(r"4 of 7 pairs: 2 with an empty .*pair 2.* 1 longer .*pair 3.* 1 with one .*pair 4", said())
    assert usable_pairs(side([2]), side([2])).tolist() == [0]
    assert not said()


@pytest.mark.parametrize(
    ("n", "start", "shift"), [(60, 0, 1), (499, 250, -1), (3000, 0, -1), (3000, 1234, 2), (3000, 2650, -15)]
)
def test_a_shift_is_found_near_its_start(said, n, start, shift):
    source, target = parallel_lengths(n)
    target[start:] = np.roll(target[start:], shift)
    warn_if_shifted(side(source), side(target))
    line, sign, size = re.search(r"near line (\d+).* n ([+-]) (\d+)", said()).groups()
    assert abs(int(line) - start) <= 20
    assert int(sign + size) == shift


@pytest.mark.parametrize("n", [0, 1, 45, 50_000])
def test_no_false_alarm(said, n):
    source, target = parallel_lengths(n)
    order = np.argsort(source, kind="stable")
    for lengths in [(source, target), (source[order], target[order]), ([1] * n, [1] * n)]:
        warn_if_shifted(*map(side, lengths))
    assert not said()


def test_real_text(said, shared):
    files = [shared / "data/ar-en" / name for name in ("train.ar", "train.en")]
    source, target = ([len(line.split()) for line in read_text(file).lines] for file in files)
    warn_if_shifted(side(source), side(target))
    assert not said()
    warn_if_shifted(side(source[:-1]), side(target[:9000] + target[9001:]))
    assert abs(int(re.search(r"near line (\d+)", said())[1]) - 9000) < 20


def test_dev_sentences_in_training(said):
    warn_if_in_training(["a", "", "b"], ["", "c"])
    assert not said()
    warn_if_in_training(["a", "b\r", "c", "b"], iter(["b", "d"]))
    assert re.search("2 of 4 dev sentences.*line 2", said())
