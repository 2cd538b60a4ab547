import random
from itertools import product

import numpy as np
import pytest

from csmt.alignment.evaluation import read_gold, score_links
from csmt.alignment.links import format_links, read_links
from csmt.alignment.symmetrization import HEURISTICS, symmetrize
from csmt.errors import CsmtError


def links_of(lines):
    return read_links(lines, [12] * len(lines), [12] * len(lines))


def test_links_are_sorted_and_distinct():
    links = links_of(["10-1  2-11\t2-3 2-3\r", "", " 0-0"])
    assert links.values.dtype == np.int32
    assert links.tolist() == [[[2, 3], [2, 11], [10, 1]], [], [[0, 0]]]
    assert list(format_links(links)) == ["2-3 2-11 10-1", "", "0-0"]
    assert list(format_links(links, np.array([0.5, 1, 0.25, 0.1])))[1:] == ["", "0-0:0.100"]


def test_round_trip_across_blocks():
    lines = [f"{row % 7}-{row % 11}" if row % 5 else "" for row in range(45_000)]
    assert list(format_links(links_of(lines))) == lines


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["0-0", "0-1 1:2"], "<links>:2: expected a link such as 0-1, found '1:2'"),
        (["0-1-2", ""], "<links>:1: expected a link"),
        (["", "0-99999999999"], "<links>:2: expected a link"),
        (["1-2", "3-0"], "<links>:2: link 3-0 is outside a pair of 3 and 4 tokens"),
        (["0-3", ""], "<links>:1: link 0-3 is outside a pair of 2 and 3 tokens"),
        (["0-0"], "<links>:2: 1 lines of links for 2 pairs"),
        (["", "", ""], "<links>:3: 3 lines of links for 2 pairs"),
    ],
)
def test_bad_links(lines, message):
    with pytest.raises(CsmtError, match=message):
        read_links(lines, [2, 3], [3, 4])


def textbook(forward, reverse, heuristic):
    plain = {"forward": forward, "reverse": reverse, "intersection": forward & reverse, "union": forward | reverse}
    if heuristic in plain:
        return plain[heuristic]
    kept, cells = forward & reverse, [(i, j) for j, i in product(range(12), repeat=2)]
    steps = [(0, -1), (-1, 0), (0, 1), (1, 0), (-1, -1), (1, -1), (-1, 1), (1, 1)][: 8 if "diag" in heuristic else 4]

    def free(i, j):
        return [all(i != link[0] for link in kept), all(j != link[1] for link in kept)]

    size = -1
    while size != len(kept):
        size = len(kept)
        for i, j in filter(kept.__contains__, cells):
            for di, dj in steps:
                if (i + di, j + dj) in plain["union"] and any(free(i + di, j + dj)):
                    kept.add((i + di, j + dj))
    if "final" in heuristic:
        for direction, cell in product((forward, reverse), cells):
            if cell in direction and (all if heuristic.endswith("and") else any)(free(*cell)):
                kept.add(cell)
    return kept


@pytest.mark.parametrize("heuristic", HEURISTICS)
def test_symmetrization_follows_the_textbook(heuristic):
    rng = random.Random(2)
    directions = [[], []]
    for _ in range(300):
        size = rng.randint(0, 12)
        near = [[(at, (at + rng.randint(-2, 2)) % size) for at in range(size) if rng.random() < 0.9] for _ in "fr"]
        directions[0].append({(i, j) for j, i in near[0]})
        directions[1].append(set(near[1]))
    forward, reverse = (links_of([" ".join(f"{i}-{j}" for i, j in row) for row in rows]) for rows in directions)
    expected = [sorted(map(list, textbook(*pair, heuristic))) for pair in zip(*directions, strict=True)]
    assert symmetrize(forward, reverse, heuristic).tolist() == expected


def test_error_rate():
    gold = read_gold(["1-1 2p2 3-3", "1?2 2-1"], [np.full(3, 4)] * 2, base=1)
    score = score_links(links_of(["0-0 1-1 2-3", "0-1 1-0", "3-3"]), gold)
    assert score == pytest.approx((100 * (1 - (4 + 2) / (5 + 3)), 100 * 4 / 5, 100 * 2 / 3))


@pytest.mark.parametrize(
    ("lines", "message"),
    [(["0-1"], "<gold>:1: link 0-1 is outside .* from 1"), (["1p1"], "no sure links"), (["1-1"] * 2, "2 lines")],
)
def test_bad_gold(lines, message):
    with pytest.raises(CsmtError, match=message):
        read_gold(lines, [np.array([4])] * 2, base=1)
