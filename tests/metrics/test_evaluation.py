import json
import random
from itertools import permutations
from types import SimpleNamespace

import pytest
from nltk import edit_distance
from nltk.stem.snowball import SnowballStemmer
from nltk.translate.chrf_score import chrf_precision_recall_fscore_support
from nltk.translate.meteor_score import align_words, meteor_score
from nltk.translate.nist_score import corpus_nist
from sacrebleu.metrics import BLEU, CHRF, TER
from sacrebleu.significance import PairedTest

from csmt.errors import CsmtError
from csmt.metrics.evaluation import MEASURES, evaluate

WORDS = ["the", "the", "cat", "cats", "walk", "walked", "walking", "home", "."]
NO_SYNONYMS = {"stemmer": SnowballStemmer("english"), "wordnet": SimpleNamespace(synsets=lambda word: [])}


def sentences(seed, n, longest=12, words=WORDS):
    rng = random.Random(seed)
    return [" ".join(rng.choices(words, k=rng.randint(1, longest))) for _ in range(n)]


def scores(lines, references, *measures, **settings):
    [results] = evaluate([lines], references, measures=measures or MEASURES, **settings).systems.values()
    return [result.score for result in results.values()]


@pytest.mark.parametrize(("test", "code"), [("bootstrap", "bs"), ("randomization", "ar")])
def test_scores_intervals_and_p_values_are_sacrebleus(test, code):
    a, b, *references = (sentences(seed, 20, words=[*WORDS, "The", "Cat"]) for seed in range(4))
    ours = evaluate({"a": a, "b": b, "twin": a}, references, measures=["bleu", "chrf", "ter"], test=test)
    metrics = {"BLEU": BLEU(), "chrF": CHRF(), "TER": TER()}
    confidence = 1000 if code == "ar" else -1
    signatures, theirs = PairedTest([("a", a), ("b", b)], metrics, references, code, n_ar_confidence=confidence)()
    for name, key in zip(metrics, signatures, strict=True):
        result, expected = ours.systems["b"][name], theirs[key][1]
        assert (result.score, result.interval, result.p_value) == (expected.score, expected.ci, expected.p_value)
        assert ours.signatures[name] == str(signatures[key])
        assert (ours.systems["a"][name].p_value, ours.systems["twin"][name].p_value) == (None, 1)


def test_meteor_equals_nltks():
    for line, *references in zip(*(sentences(seed, 25) for seed in range(3)), strict=True):
        expected = meteor_score([r.split() for r in references], line.split(), **NO_SYNONYMS)
        assert scores([line], [[r] for r in references], "meteor") == pytest.approx([100 * expected])


def test_word_measures_equal_independent_ones():
    lines, reference = sentences(0, 30, 5), sentences(1, 30, 5)
    pairs = [(line.split(), wanted.split()) for line, wanted in zip(lines, reference, strict=True)]
    n_given, n_wanted = (sum(len(pair[side]) for pair in pairs) for side in (0, 1))
    links = sum(len(align_words(h, r, **NO_SYNONYMS)[0]) for h, r in pairs)
    expected = {
        "wer": sum(edit_distance(h, r) for h, r in pairs) / n_wanted,
        "per": sum(min(edit_distance(order, r) for order in permutations(h)) for h, r in pairs) / n_wanted,
        "gtm": 2 * sum(chrf_precision_recall_fscore_support(r, h, 1)[3] for h, r in pairs) / (n_given + n_wanted),
        "precision": links / n_given,
        "recall": links / n_wanted,
        "f1": 2 / (n_given / links + n_wanted / links),
    }
    assert scores(lines, [reference], *expected) == pytest.approx([100 * value for value in expected.values()])


def test_nist_equals_nltks_and_mtevals():
    lines, reference = sentences(0, 60, 10), sentences(1, 60, 14)
    expected = corpus_nist([[line.split()] for line in reference], [line.split() for line in lines])
    assert scores(lines, [reference], "nist") == pytest.approx([expected])
    lines = ["the cat sat on the mat today .", "It is a guide to action that ensures that"]
    references = [
        ["the cat is on the mat .", "It is a guide to action which ensures that the army obeys"],
        ["there is a cat on the mat today , I think .", "It is the guiding principle that ensures the army obeys"],
    ]
    assert scores(lines, references, "nist") == pytest.approx([4.1129], abs=5e-5)  # mteval-v13a.pl -c


def test_several_references():
    assert scores(["a b c d"], [["x y z"], ["a c b d e"]], "wer", "per") == pytest.approx([60, 20])
    assert scores(["a b c d"], [["a b"], ["c d e f"]], "gtm") == pytest.approx([100 * 2 * 3 / 7])


@pytest.mark.parametrize(
    ("mode", "line", "flawless"),
    [
        ("standard", "IT'S 3.5 km away, sir.", {"TER"}),
        ("case+punc", "IT'S 3.5 km away, sir.", set()),
        ("nocase+punc", "IT'S 3.5 km away, sir.", {"BLEU", "chrF", "TER", "WER"}),
        ("nocase+punc", "“it's 3.5 km away—sir”", set()),
        ("no_case+no_punc", "“it's 3.5 km away—sir”", {"BLEU", "chrF", "TER", "WER"}),
        ("no_case+no_punc", "it s 3 5 km away sir", set()),
    ],
)
def test_modes(mode, line, flawless):
    best = {"BLEU": 100, "chrF": 100, "TER": 0, "WER": 0}
    found = scores([line], [["It's 3.5 km away, sir."]], *best, mode=mode)
    assert {name for name, score in zip(best, found, strict=True) if abs(score - best[name]) < 1e-6} == flawless


def test_empty_lines_stay_paired_and_scores_finite():
    assert all(0 < score < 1000 for score in scores(["a b c d e", "", "x"], [["a b c d e", "f", ""]]))
    assert all(0 <= score <= 100 for score in scores(["", ""], [["a", "b"]]))


@pytest.mark.parametrize(
    ("lines", "reference", "settings", "message"),
    [
        (["a"], ["a", "b"], {}, "system 1:2: line missing .reference 1 has 2"),
        ([], [], {}, "no sentences"),
        (["a " * 5000], ["a"], {}, "system 1:1: 5000 words"),
        (["a"], ["a"], {"measures": ["rouge"]}, "'rouge' is not one of bleu"),
        (["a"], ["a"], {"stemmer": "klingon"}, "--stemmer"),
    ],
)
def test_bad_input_is_refused(lines, reference, settings, message):
    with pytest.raises(CsmtError, match=message):
        evaluate([lines], [reference], **settings)


def test_command(run, tmp_path):
    reference = "\n".join(sentences(0, 30))
    (tmp_path / "ref").write_text(reference)
    (tmp_path / "bad").write_text("\n".join(sentences(1, 30)))
    table = run("csmt", "eval", "--reference", "ref", "bad", "ref", "--measures", "bleu,wer", cwd=tmp_path).stdout
    assert table.splitlines()[3].split()[:3] == ["ref", "100.00", "±0.00*"]
    piped = "\ufeff" + reference.replace("\n", "\r\n").replace(" ", "\u00a0")
    report = json.loads(run("csmt", "eval", "--reference", "ref", "--json", stdin=piped, cwd=tmp_path).stdout)
    assert list(report["signatures"]) == list(MEASURES)
    assert report["systems"]["<stdin>"]["TER"] == {"score": 0, "interval": 0, "p_value": None}
