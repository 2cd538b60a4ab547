import random

import pytest

from csmt.errors import CsmtError
from csmt.text.language import Language


@pytest.mark.parametrize(("name", "code"), [("tr-TR", "tr"), ("TUR", "tr"), ("German", "de"), ("yo_NG", "yo")])
def test_codes(name, code):
    assert Language(name).code == code


@pytest.mark.parametrize("name", ["", "train.tr", "1"])
def test_what_is_not_a_code(name):
    with pytest.raises(CsmtError, match="not a language code"):
        Language(name)


def test_case():
    assert Language("tr").lower("IRMAK İNCE Isparta") == "ırmak ince ısparta"
    assert Language("en").lower("I LIVE IN İZMIR") == "i live in izmir"
    assert [Language("tr").capitalize(word) for word in ("ince", "ırmak", "")] == ["İnce", "Irmak", ""]
    assert Language("en").capitalize("it's McCoy") == "It's McCoy"


@pytest.mark.parametrize(
    ("code", "text", "normal"),
    [
        ("tr", "c\u0327ay", "çay"),
        ("tr", "Zorbat\u2019ta", "Zorbat'ta"),
        ("ar", "\ufedb\ufe98\ufe8e\ufe8f \ufefb", "كتاب لا"),
        ("ar", "كت\u0640\u0640اب", "كتاب"),
        ("ar", "\u200fكتاب\u200e \u061cكتاب", "كتاب كتاب"),
        ("ar", "كِتَاب \u0670", "كتاب "),
        ("fa", "می\u200cروم", "می\u200cروم"),
        ("yo", "ọ̀rọ̀", "ọ̀rọ̀"),
    ],
)
def test_normal_forms(code, text, normal):
    assert Language(code).normalize_source(text) == normal


@pytest.mark.parametrize("code", ["tr", "ar", "en"])
def test_normalising_twice_changes_nothing(code):
    rng, language = random.Random(0), Language(code)
    for _ in range(3000):
        text = "".join(rng.choices("cIا ’\u0327\u0307\u0654\u064e\u0640\u200f\u200b\xad\ufefb\ufe71\ufb01", k=6))
        assert language.normalize(once := language.normalize(text)) == once
