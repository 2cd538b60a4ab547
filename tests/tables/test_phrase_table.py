"""The table against extraction and scoring done the slow way, from the definitions."""

import math
import random
from collections import Counter, defaultdict
from itertools import product

import numpy as np
import pytest

from csmt.arrays import Ragged
from csmt.tables.aligned import AlignedCorpus
from csmt.tables.building import TableBuilder, TableRecipe
from csmt.tables.features import MOSES_FEATURES
from csmt.tables.table import PhraseTable

N_WORDS = 300  # so that some trie keys take two bytes a word
WORDS = [3, 4, 5, 130, 131, 256, 299]


def random_corpus(seed):
    rng, corpus = random.Random(seed), []
    for _ in range(60):
        source, target = (rng.choices(WORDS, k=rng.randint(1, 7)) for _ in range(2))
        links = {(rng.randrange(len(source)), rng.randrange(len(target))) for _ in range(rng.randint(0, 6))}
        corpus.append((source, target, sorted(links)))
    return corpus


def build(folder, corpus, n_shards=1, threads=1, **settings):
    """{(source, target): (scores, reordering scores, link masks)}"""
    sources, targets, links = zip(*corpus, strict=True)
    pairs = np.array([link for row in links for link in row], np.int32).reshape(-1, 2)
    aligned = AlignedCorpus.build(
        *map(Ragged.from_rows, (sources, targets)), Ragged.from_lengths(pairs, list(map(len, links)))
    )
    recipe = TableRecipe(
        **{"features": MOSES_FEATURES, "max_length": 4, "reordering": "word", "augment": False} | settings
    )
    TableBuilder(aligned, N_WORDS, recipe, n_shards, folder / "scratch").build(folder / "table", threads)
    table = PhraseTable.load(folder / "table")
    options, entries = table.options, {}
    for row, source in enumerate(phrase for shard in table.source_phrases() for phrase in shard.tolist()):
        for at in range(options.row_offsets[row], options.row_offsets[row + 1]):
            words = slice(options.word_offsets[at], options.word_offsets[at + 1])
            entries[tuple(source), tuple(options.words[words].tolist())] = (
                options.scores[at].tolist(),
                options.reorderings[options.reordering_ids[at]].tolist(),
                options.links[words].tolist(),
            )
    return entries


def boxes(source, target, links, limit):
    for s, t, u, v in product(range(len(source)), range(len(source)), range(len(target)), range(len(target))):
        inside = [(s <= i <= t, u <= j <= v) for i, j in links]
        if 0 <= t - s < limit and 0 <= v - u < limit and (True, True) in inside and all(a == b for a, b in inside):
            yield s, t, u, v


def lexical_weights(corpus, flip):
    """A function giving the log lexical weight of some words of a sentence."""
    counts, totals = Counter(), Counter()

    def oriented(source, target, links):
        return (target, source, [link[::-1] for link in links]) if flip else (source, target, links)

    for given, words, links in (oriented(*pair) for pair in corpus):
        seen = [(given[i], words[j]) for i, j in links]
        seen += [(None, word) for j, word in enumerate(words) if all(j != b for _, b in links)]
        seen += [(word, None) for i, word in enumerate(given) if all(i != a for a, _ in links)]
        counts.update(seen)
        totals.update(first for first, _ in seen)

    def weight(pair, first, last):
        given, words, links = oriented(*pair)
        linked = ([given[i] for i, b in links if b == j] or [None] for j in range(first, last + 1))
        return sum(
            math.log(np.mean([counts[g, words[j]] / totals[g] for g in gs])) for j, gs in enumerate(linked, first)
        )

    return weight


@pytest.mark.parametrize("reordering", ["word", "hierarchical"])
@pytest.mark.parametrize("seed", range(3))
def test_pairs_scores_and_orientations_follow_the_definitions(tmp_path, seed, reordering):
    corpus = random_corpus(seed)
    direct, inverse = lexical_weights(corpus, False), lexical_weights(corpus, True)
    weights, orientations = defaultdict(list), defaultdict(lambda: np.full(6, 0.5))
    for pair in corpus:
        source, target, links = pair
        blocks = list(boxes(*pair, 99)) if reordering == "hierarchical" else [(i, i, j, j) for i, j in links]
        blocks += [(-1, -1, -1, -1), (len(source), len(source), len(target), len(target))]
        for s, t, u, v in boxes(*pair, 4):
            key = tuple(source[s : t + 1]), tuple(target[u : v + 1])
            masks = [sum(1 << i - s for i, b in links if b == j) for j in range(u, v + 1)]
            weights[key].append((inverse(pair, s, t), direct(pair, u, v), masks))
            earlier, later = [b for b in blocks if b[3] == u - 1], [b for b in blocks if b[2] == v + 1]
            backward = any(b[1] == s - 1 for b in earlier), any(b[0] == t + 1 for b in earlier)
            forward = any(b[0] == t + 1 for b in later), any(b[1] == s - 1 for b in later)
            for offset, found in [(0, backward), (3, forward)]:
                orientations[key][offset + {(True, False): 0, (False, True): 1}.get(found, 2)] += 1

    n_with = Counter(map(len, weights.values()))
    shares = [0]
    for count in range(1, 9):
        shares.append(max(shares[-1], min(1, (count + 1) / count * (n_with[count + 1] + 0.1) / (n_with[count] + 0.1))))
    table = build(tmp_path, corpus, n_shards=seed + 1, reordering=reordering)
    assert table.keys() == weights.keys()
    for (source, target), (scores, reordering_scores, masks) in table.items():
        seen = weights[source, target]
        count = len(seen) * (shares[len(seen)] if len(seen) <= 8 else 1)
        totals = [sum(len(s) for key, s in weights.items() if key[side] == (source, target)[side]) for side in (1, 0)]
        assert scores[::2] == pytest.approx([math.log(count / total) for total in totals], abs=1e-4)
        assert scores[1] + scores[3] == pytest.approx(max(a + b for a, b, _ in seen), abs=1e-4)
        assert any(scores[1::2] == pytest.approx([a, b], abs=1e-4) and masks == m for a, b, m in seen)
        counts = orientations[source, target]
        assert reordering_scores == pytest.approx(np.log(counts / counts[:3].sum()).tolist(), abs=1e-5)


def test_shards_and_threads_change_nothing(tmp_path):
    corpus = random_corpus(7)
    assert build(tmp_path / "a", corpus, augment=True) == build(tmp_path / "b", corpus, 11, 2, augment=True)


def test_augmentation_gives_every_word_an_option(tmp_path):
    corpus = [([3, 4, 5, 6], [7, 8], [(0, 0), (1, 0), (3, 1)])]
    plain, added = (build(tmp_path / str(on), corpus, augment=on, features=("added",)) for on in (False, True))
    assert added.keys() - plain.keys() == {((3,), (7,)), ((4,), (7,)), ((5,), ())}
    assert all(scores == [-1.0 * (key not in plain)] for key, (scores, _, _) in added.items())


def test_only_the_most_frequent_targets_are_kept(tmp_path):
    corpus = [([3], [word], [(0, 0)]) for word in range(10, 20) for _ in range(word)]
    assert {target for _, (target,) in build(tmp_path, corpus, max_targets=3)} == {17, 18, 19}


def test_a_corpus_without_links_gives_an_empty_table(tmp_path):
    assert build(tmp_path, [([3], [4], [])], n_shards=2) == {}
