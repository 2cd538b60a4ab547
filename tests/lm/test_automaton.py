import dataclasses
import math
import random

import kenlm
import numpy as np
import pytest
from lm.lm_cases import arpa_text, entries_of, sentence_log_prob, sentences, text_of

from csmt.ext.lm import Automaton
from csmt.lm.arpa import read_arpa
from csmt.lm.automaton import compile_ngrams, to_ngrams
from csmt.lm.kneser_ney import estimate
from csmt.storage import load_arrays, save_arrays
from csmt.text.vocabulary import UNKNOWN, Vocabulary, index_corpus

VOCABULARY, CORPUS = index_corpus(sentences(1))
TEST = sentences(2, n_words=90) + sentences(1)[:50]


def scores(automaton, vocabulary):
    test = vocabulary.encode(TEST)
    return automaton.score(test.values, test.offsets)


@pytest.mark.parametrize(("order", "prune"), [(2, ()), (4, ()), (6, ()), (4, (0, 1, 2)), (3, (2,))])
def test_scores_and_states_are_kenlms(tmp_path, order, prune):
    ngrams = estimate(CORPUS, len(VOCABULARY), order, prune)
    (tmp_path / "arpa").write_text(arpa_text(ngrams, VOCABULARY))
    oracle = kenlm.Model(str(tmp_path / "arpa"))
    save_arrays(tmp_path / "lm", compile_ngrams(ngrams))
    automaton = Automaton(load_arrays(tmp_path / "lm"))
    expected = [oracle.score(" ".join(words)) * math.log(10) for words in TEST]
    assert scores(automaton, VOCABULARY) == pytest.approx(expected, abs=1e-4)

    pairs = set()
    for words in TEST:
        ours, theirs = automaton.begin, kenlm.State()
        oracle.BeginSentenceWrite(theirs)
        for word in words:
            ours = automaton.step(ours, VOCABULARY.ids.get(word, UNKNOWN))[1]
            oracle.BaseScore(theirs, word, theirs := kenlm.State())
            pairs.add((ours, theirs))
    assert len(pairs) == len({ours for ours, _ in pairs}) == len({theirs for _, theirs in pairs})


@pytest.mark.parametrize("order", [1, 2, 7, 12, 20])
def test_any_order_scores_by_backing_off_and_converts_back(order):
    ngrams = estimate(CORPUS, len(VOCABULARY), order)
    arrays = compile_ngrams(ngrams)
    entries = entries_of(arpa_text(ngrams, VOCABULARY))
    expected = [sentence_log_prob(entries, words) for words in TEST]
    assert scores(Automaton(arrays), VOCABULARY) == pytest.approx(expected, abs=1e-4)
    np.testing.assert_equal(dataclasses.asdict(to_ngrams(arrays)), dataclasses.asdict(ngrams))


@pytest.mark.parametrize("seed", range(5))
def test_models_with_holes_and_with_unknown_inside_ngrams(tmp_path, seed):
    rng = random.Random(seed)
    text = arpa_text(estimate(CORPUS, len(VOCABULARY), 5), VOCABULARY).replace("<unk>", "rare").replace("w1 ", "<unk> ")
    entries = list(entries_of(text.replace("w1\t", "<unk>\t").replace("w1\n", "<unk>\n")).items())
    rng.shuffle(entries)
    entries = {words: values for words, values in entries if len(words) == 1 or rng.random() < 0.6}
    (tmp_path / "arpa").write_text(text_of(entries))
    vocabulary = Vocabulary(["w1", "w80", "w3"])
    automaton = Automaton(compile_ngrams(read_arpa(tmp_path / "arpa", vocabulary)))
    vocabulary.add(["w81", "w82"])
    expected = [sentence_log_prob(entries, words) for words in TEST]
    assert scores(automaton, vocabulary) == pytest.approx(expected, abs=1e-4)
    assert automaton.step(automaton.begin, 2**32 - 1) == automaton.step(automaton.begin, UNKNOWN)


def test_states_are_numbered_by_length():
    automaton = Automaton(compile_ngrams(estimate(CORPUS, len(VOCABULARY), 4)))
    ends = automaton.arrays["length_ends"]
    for words in CORPUS.tolist():
        state = 0
        for n_read, word in enumerate(words, 1):
            state = automaton.step(state, word)[1]
            assert ends[min(n_read, 3) - 1] <= state < ends[min(n_read, 3)]
