import io
import math
from collections import Counter, defaultdict

import pytest
from lm.lm_cases import arpa_text, backed_off, entries_of, sentences

from csmt.errors import CsmtError
from csmt.lm import arpa, counting
from csmt.lm.kneser_ney import estimate
from csmt.progress import reporting
from csmt.text.vocabulary import Vocabulary, index_corpus


def estimated(text, order, prune=()):
    vocabulary, corpus = index_corpus(text)
    return entries_of(arpa_text(estimate(corpus, len(vocabulary), order, prune), vocabulary))


def textbook(text, order):
    """Chen and Goodman's formulas on dictionaries."""
    padded = [("<s>", *words, "</s>") for words in text]
    seen = Counter(row[i : i + n] for row in padded for n in range(1, order + 1) for i in range(len(row) - n + 1))
    preceded = Counter(words[1:] for words in seen)
    counts = {words: n if len(words) == order or words[0] == "<s>" else preceded[words] for words, n in seen.items()}
    del counts["<s>",]
    counts["<unk>",] = 0
    probs = {(): 1 / sum(len(words) == 1 for words in counts)}
    for length in range(1, order + 1):
        level = {words: count for words, count in counts.items() if len(words) == length}
        n = Counter(level.values())
        discounts = [0, *(k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3))]
        totals, spare = defaultdict(float), defaultdict(float)
        for words, count in level.items():
            totals[words[:-1]] += count
            spare[words[:-1]] += discounts[min(count, 3)]
        for words, count in level.items():
            probs[words] = (count - discounts[min(count, 3)] + spare[words[:-1]] * probs[words[1:]]) / totals[
                words[:-1]
            ]
    return {words: math.log10(prob) for words, prob in probs.items() if words} | {("<s>",): 0}


@pytest.mark.parametrize("order", [1, 2, 3, 5])
def test_probabilities_are_the_textbooks(order, monkeypatch):
    monkeypatch.setattr(counting, "_BLOCK_SIZE", 100)
    text = sentences(3, n=600, n_words=600)
    ours = {words: log_prob for words, (log_prob, _) in estimated(text, order).items()}
    assert ours == pytest.approx(textbook(text, order), abs=1e-5)


@pytest.mark.parametrize(
    ("text", "order", "prune"),
    [
        ([["a", "b", "c"]], 4, ()),
        ([["a", "b", "c"]] * 50, 12, ()),
        ([["a", "b", "c"]], 3, (5,)),
        ([[]], 3, ()),
        ([list("the_cat_sat_on_the_mat")], 1, ()),
        (sentences(1, 60, 20), 4, ()),
        (sentences(1, 60, 20), 4, (1, 1, 2)),
    ],
)
def test_every_context_sums_to_one(text, order, prune):
    entries = estimated(text, order, prune)
    words = [ngram for ngram in entries if len(ngram) == 1 and ngram != ("<s>",)]
    for context in [(), *(ngram for ngram in entries if len(ngram) < order)]:
        assert sum(10 ** backed_off(entries, context + word) for word in words) == pytest.approx(1, abs=1e-5)


def test_pruning_goes_by_plain_counts():
    text = sentences(1)
    padded = [("<s>", *words, "</s>") for words in text]
    seen = Counter(row[i : i + n] for row in padded for n in range(1, 5) for i in range(len(row) - n + 1))
    kept = {words for words, count in seen.items() if count > (0, 1, 3, 3)[len(words) - 1]}
    assert set(estimated(text, 4, (0, 1, 3))) == kept | {("<unk>",)}


def test_one_warning_on_tiny_data_only(capsys):
    with reporting():
        estimated(sentences(3, n=600, n_words=600), 3)
        assert not capsys.readouterr().err
        estimated([["a", "b", "c"]], 4)
    assert capsys.readouterr().err.count("fixed discounts were used") == 1


def test_ids_that_the_corpus_lacks_change_nothing():
    text = sentences(1)
    vocabulary = Vocabulary(f"w{word}" for word in range(200, -1, -1))
    ngrams = estimate(vocabulary.encode(text), len(vocabulary), 3)
    assert entries_of(arpa_text(ngrams, vocabulary)) == estimated(text, 3)


@pytest.mark.parametrize(("order", "prune"), [(0, ()), (33, ()), (2, (0, 0, 1)), (3, (1, 0)), (3, (-1,))])
def test_bad_settings(order, prune):
    with pytest.raises(CsmtError, match=r"order|prune"):
        estimated([["a"]], order, prune)


def test_threads_and_block_sizes_change_nothing(monkeypatch):
    vocabulary, corpus = index_corpus(sentences(1))
    expected = arpa_text(estimate(corpus, len(vocabulary), 5), vocabulary)
    monkeypatch.setattr(counting, "_BLOCK_SIZE", 30)
    monkeypatch.setattr(arpa, "_BLOCK_LINES", 30)
    arpa.write_arpa(estimate(corpus, len(vocabulary), 5, threads=3), vocabulary.words, stream := io.BytesIO(), 3)
    assert stream.getvalue().decode() == expected
