import gzip
import random

import pytest
from lm.lm_cases import arpa_text, entries_of, sentences

from csmt.errors import CsmtError
from csmt.lm.arpa import read_arpa
from csmt.lm.kneser_ney import estimate
from csmt.text import reading
from csmt.text.vocabulary import Vocabulary, index_corpus

ARPA = """\\data\\
ngram 1=4
ngram 2=2

\\1-grams:
-2\t<unk>\t0
-99\t<s>\t-0.5
-0.75\t</s>\t0
-0.25\tçay\t-0.125

\\2-grams:
-0.5\t<s> çay
0\tçay </s>

\\end\\
"""


@pytest.fixture
def reread(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def reread(text):
        (tmp_path / "lm").write_bytes(text.encode())
        vocabulary = Vocabulary()
        return arpa_text(read_arpa("lm", vocabulary), vocabulary)

    return reread


def assert_same(text, expected):
    found, expected = entries_of(text), entries_of(expected)
    assert found.keys() == expected.keys()
    assert all(found[words] == pytest.approx(expected[words], abs=1e-5) for words in found)


@pytest.mark.parametrize("block_bytes", [1, 20, 1 << 20])
@pytest.mark.parametrize(
    "text",
    [
        ARPA,
        "\ufeff" + ARPA.replace("\n", "\r\n"),
        ARPA.replace("\n\n", "\n").strip(),
        ARPA.replace("\t", "  ").replace("\n", " \n\n"),
        ARPA.replace("\n", "\n "),
        "made by\n\\some toolkit\n\n" + ARPA.replace("ngram 1=", "ngram  1=     "),
        ARPA.replace("<unk>", "<UNK>").replace("\t0\n", "\n").replace("-0.75", "-7.5e-01").replace("\n0\t", "\n1e-7\t"),
    ],
)
def test_dialects(reread, monkeypatch, block_bytes, text):
    monkeypatch.setattr(reading, "_BLOCK_BYTES", block_bytes)
    assert_same(reread(text), ARPA)


def test_missing_unknown_and_zero_probability(reread):
    text = ARPA.replace("1=4", "1=3").replace("-2\t<unk>\t0\n", "").replace("-99", "-inf")
    assert_same(reread(text), ARPA.replace("-2\t", "-100\t").replace("-99", "-100"))


def test_round_trip_with_words_like_markers(tmp_path):
    odd = ["<s>", "</s>", "<unk>", "\\<s>", "\\\\</s>", "\\end\\", "<UNK>", "-1.5", "a\x1f", "x" * 10_000]
    vocabulary, corpus = index_corpus([*sentences(1), odd])
    text = arpa_text(estimate(corpus, len(vocabulary), 4), vocabulary)
    assert ("<s>", "\\<s>", "\\</s>", "\\<unk>") in entries_of(text)
    (tmp_path / "lm.gz").write_bytes(gzip.compress(text.encode()))
    again = Vocabulary(["first"])
    assert_same(arpa_text(read_arpa(tmp_path / "lm.gz", again), again), text)
    assert set(again.ids) == {"first", *vocabulary.ids}


@pytest.mark.parametrize("block_bytes", [20, 1 << 20])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "lm:1: not an ARPA file"),
        ("some\ntext\n", "lm:1: not an ARPA file"),
        (ARPA[: ARPA.index("0\tçay </s>")], "lm:12: fewer entries than the header promises"),
        (ARPA[: ARPA.index(" </s>")], "lm:13: fewer entries than the header promises"),
        (ARPA[: ARPA.index("\\end")], "lm:14: expected \\end\\, found the end"),
        (ARPA.replace("1=4", "1=3"), "lm:11: more entries"),
        (ARPA.replace("2=2", "2=999999999999"), "lm:15: fewer entries"),
        (ARPA.replace("2=2", "3=2"), "lm:3: expected 'ngram 2=COUNT'"),
        (ARPA.replace("-0.75", "-0,75"), "lm:8: expected a log probability, found '-0,75'"),
        (ARPA.replace("-0.75", "nan"), "lm:8: expected a log probability"),
        (ARPA.replace("-0.75", "0.75"), "lm:8: expected a log probability"),
        (ARPA.replace("<s> çay", "<s>"), "lm:12: expected 2 words, found 1"),
        (ARPA.replace("<s> çay", "<s> çay çay"), "lm:12: expected a 2-gram"),
        (ARPA.replace("<s> çay", "<s> su"), "lm:12: 'su' is not among the unigrams"),
        (ARPA.replace("<unk>", "çay"), "lm:9: 'çay' is among the unigrams twice"),
        (ARPA.replace("</s>", "su"), "lm:11: the unigrams lack </s>"),
    ],
)
def test_faults_name_the_line(reread, monkeypatch, block_bytes, text, message):
    monkeypatch.setattr(reading, "_BLOCK_BYTES", block_bytes)
    with pytest.raises(CsmtError) as error:
        reread(text)
    assert str(error.value).startswith(message)


def test_random_damage_is_read_or_refused(reread):
    rng = random.Random(0)
    n_refused = 0
    for _ in range(500):
        at = rng.randrange(len(ARPA))
        try:
            reread(ARPA[:at] + rng.choice(["", "\n", "\t", "9", "\\", "e99"]) + ARPA[at + rng.randrange(9) :])
        except CsmtError:
            n_refused += 1
    assert n_refused > 250
