import unicodedata

import pytest

from csmt.morphology.arabic.orthography import from_buckwalter, normalize_orthography, romanize, skeleton, to_buckwalter


@pytest.mark.parametrize(
    ("word", "normal"),
    [("أَحْمَدُ", "احمد"), ("إلى", "الى"), ("آمن", "امن"), ("سأل", "سال"), ("کی", "كي"), ("٣٫٥؟", "3.5?"), ("Tom", "Tom")],
)
def test_normal_form(word, normal):
    assert normalize_orthography(word) == normal == normalize_orthography(normal)


def test_a_lone_diacritic_does_not_vanish():
    assert normalize_orthography("\u0670")


@pytest.mark.parametrize(
    ("arabic", "buckwalter"),
    [("وللبيت", "wllbyt"), ("شَيْءٌ", "$ayo'N"), ("أذن إلى آخر", ">*n <lY |xr"), ("ضغط ثقة ظهر 12", "DgT vqp Zhr 12")],
)
def test_buckwalter(arabic, buckwalter):
    assert to_buckwalter(arabic) == buckwalter
    assert from_buckwalter(buckwalter) == arabic


def test_what_cannot_be_buckwalter_is_kept():
    assert from_buckwalter("fy Google http://a.b/x") == "في Google http://a.b/x"


def test_skeleton_joins_a_singular_and_its_broken_plural():
    assert skeleton("كِتاب") == skeleton("كتب") == "كتب"
    assert skeleton("مدرسة") == skeleton("مدارس") != skeleton("درس")


@pytest.mark.parametrize(("word", "latin"), [("سامي", "sami"), ("وليد", "wlid"), ("شون٣؟", "shun3?"), ("é😀", "é😀")])
def test_romanize(word, latin):
    assert romanize(word) == latin


def test_romanize_leaves_no_arabic_and_no_empty_token():
    for character in map(chr, range(0x10000)):
        if unicodedata.name(character, "").startswith(("ARABIC", "EXTENDED ARABIC")):
            latin = romanize(character)
            assert latin.split() == [latin], hex(ord(character))
            assert not any("ARABIC" in unicodedata.name(letter, "") for letter in latin), hex(ord(character))
