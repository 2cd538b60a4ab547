import numpy as np
import pytest

from csmt.arrays import Ragged, rank, sort_keys


@pytest.mark.parametrize("bits", [3, 40, 62])
def test_sorting_is_stable_for_keys_of_any_size(bits):
    keys = np.random.default_rng(bits).integers(0, 2**bits, 500).repeat(2)[::-1].copy()
    ordered, order = sort_keys(keys)
    assert order.tolist() == np.argsort(keys, kind="stable").tolist()
    assert ordered.tolist() == sorted(keys.tolist())
    assert rank(keys)[1].tolist() == np.unique(keys, return_inverse=True)[1].tolist()


def test_empty_rows_survive():
    rows = Ragged.from_rows([[], [1, 2], [], [3], []])
    assert rows.sums().tolist() == [0, 3, 0, 3, 0]
    assert rows.take(np.array([3, 0, 1])).tolist() == [[3], [], [1, 2]]
    assert rows.remaining().tolist() == [2, 1, 1]
