from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from combination.noisy_systems import systems, truth

from csmt.combination import lattice as lattice_module
from csmt.combination.fitting import untuned
from csmt.combination.hypotheses import Hypotheses, Speller
from csmt.combination.outputs import read_systems
from csmt.combination.outside import OutsideLm
from csmt.combination.selection import select_systems
from csmt.text.language import Language


@pytest.fixture(scope="module")
def consensus(tmp_path_factory):
    text, speller = tmp_path_factory.mktemp("lm") / "text", Speller(Language("en"))
    text.write_text("a b c d\nb a d\nx c d e\n")
    return untuned(read_systems(systems(truth(0, 60), [0.2] * 4)), speller, OutsideLm.read(text, speller), 1)


def lattice_of(consensus, *texts):
    return consensus.lattice(consensus.sentence(Hypotheses.gather(texts, np.ones(4))))


def columns(lattice, network):
    """What each hypothesis says in each slot."""
    networks, words = lattice.networks, lattice.sentence.tokens.vocabulary.words
    votes = networks.votes[networks.starts[network] : networks.starts[network + 1] - 1]
    return [" ".join(words[word] or "_" for word in networks.words[column]) for column in votes.T]


def test_unseen_words_are_reordered_to_the_skeleton_and_insertions_share_a_slot(consensus):
    texts = [
        "john walked home today",
        "today john walked home",
        "john quickly walks home today",
        "john quickly ran home",
    ]
    lattice = lattice_of(consensus, *texts)
    assert columns(lattice, 0) == [
        "john _ walked home today",
        "john _ walked home today",
        "john quickly walks home today",
        "john quickly ran home _",
    ]
    assert columns(lattice, 1)[0] == "today john _ walked home"


def test_every_network_keeps_its_skeletons_order_and_everyones_words(consensus):
    for texts in zip(*systems(truth(1, 20), [0.5] * 4).values(), strict=True):
        lattice = lattice_of(consensus, *texts)
        wanted = list(map(consensus.speller.words, lattice.sentence.hypotheses.texts))
        for network, skeleton in enumerate(lattice.networks.skeletons):
            found = [column.replace("_", "").split() for column in columns(lattice, network)]
            assert found[skeleton] == wanted[skeleton]
            assert list(map(sorted, found)) == list(map(sorted, wanted))


@pytest.mark.parametrize("seed", range(4))
def test_search_equals_enumeration_with_features_counted_by_hand(consensus, monkeypatch, seed):
    monkeypatch.setattr(lattice_module, "_BEAM", 10_000)
    texts = ["a b c d", "b a c d e", "a x c", "a b a b d"]
    lattice = lattice_of(consensus, *texts)
    networks, words = lattice.networks, lattice.sentence.tokens.vocabulary.words
    weights = np.random.default_rng(seed).normal(size=len(lattice_module.DEFAULT_WEIGHTS))
    weights[list(lattice_module.DEFAULT_WEIGHTS).index("hypothesis_lm")] = 0

    held = Counter()
    for text in texts:
        tokens = ["<", *text.split(), ">"]
        held.update({tuple(tokens[i : i + n]) for n in range(1, 5) for i in range(len(tokens) - n + 1)})

    def ngram_score(text):
        tokens, total = ["<", *text.split(), ">"], 0
        for n in range(1, 5):
            counts = [count for ngram, count in held.items() if len(ngram) == n]
            for start in range(n == 1, len(tokens) - n + 1):
                share = held[tuple(tokens[start : start + n])] / np.average(counts, weights=counts)
                total += weights[6 + n] * share * 0.58**n + (weights[9 + n] if n > 1 and share else 0)
        ids = consensus.lm.vocabulary.lookup(text.split())
        return total + weights[-1] * consensus.lm.automaton.score(ids, np.array([0, len(ids)]))[0] / 3

    best = {}
    for skeleton, (start, end) in zip(networks.skeletons, pairwise(networks.starts), strict=True):
        for arcs in product(*(np.unique(row).tolist() for row in networks.votes[start : end - 1])):
            score = weights[6] * np.log(1 / 4)
            for arc, row in zip(arcs, networks.votes[start:end], strict=False):
                votes, is_empty = np.mean(row == arc), int(networks.words[arc] == 0)
                score += weights[is_empty] + weights[2 + is_empty] * votes + weights[4] * np.log(votes) / 3
                score += weights[5] * (row[skeleton] == arc and not is_empty)
            text = " ".join(filter(None, (words[networks.words[arc]] for arc in arcs)))
            best[text] = max(best.get(text, -np.inf), score)
    expected = sorted((score + ngram_score(text) for text, score in best.items()), reverse=True)[:20]
    paths = lattice.search(weights, 20)
    assert paths.scores == pytest.approx(expected, abs=1e-3)
    assert paths.features @ weights == pytest.approx(expected, abs=1e-3)


def test_the_hypothesis_lm_interpolates_relative_frequencies(consensus):
    lattice = lattice_of(consensus, "a b", "a c", "a b", "a b")
    weights = 1.0 * (np.array(list(lattice_module.DEFAULT_WEIGHTS)) == "hypothesis_lm")
    a, b, end = (1 / 4 + 1) / 4, (3 / 16 + 3 / 4 + 3 / 4) / 4, (1 / 4 + 3) / 4
    assert lattice.search(weights, 1).scores == pytest.approx([np.log(a * b * end) / 3], abs=1e-5)


def test_selection_takes_the_best_n_then_removes_greedily():
    worth = {7: 5, 3: -1, 5: 4, 1: -2, 0: 3, 2: -9, 4: 1}
    assert select_systems(list(worth), lambda members: sum(map(worth.get, members))) == [7, 5, 0]
