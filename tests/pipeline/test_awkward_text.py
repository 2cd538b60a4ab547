"""Text as people really have it, through training and translation."""

import pytest
from pipeline.corpus import BOOK, files_of, train

import csmt

ODD_TOKENS = ["|", "|||", "a|b", "|ev", "[X]", "[X,1]", "[]", "<s>", "</s>", "<unk>", "&#124;", "&amp;", "@@", "+ler"]
KEPT = [*ODD_TOKENS, "Zorbat", "3,141.5", "🙂", "https://example.org/A?b=c", "{name}", "Привет"]


@pytest.fixture(scope="module", params=["moses", "standard"])
def turkish(request, tmp_path_factory):
    return train(tmp_path_factory.mktemp("model"), preset=request.param)


@pytest.fixture(scope="module")
def arabic(tmp_path_factory):
    return train(tmp_path_factory.mktemp("model"), "ar")


@pytest.mark.parametrize("token", KEPT)
def test_unknown_tokens_are_copied_unchanged(turkish, arabic, token):
    for translator, word in [(turkish, "su"), (arabic, "ماء")]:
        assert translator.translate(token).text == token
        assert token in translator.translate(f"{word} {token}").text.split()


@pytest.mark.parametrize("preset", ["moses", "standard"])
def test_odd_tokens_are_learned_like_any_word(tmp_path, preset):
    pairs = [(f"kelime{'abcdefghijklmn'[at] * 2}", token) for at, token in enumerate(ODD_TOKENS)]
    pairs += [(token, f"Word{at}") for at, token in enumerate(ODD_TOKENS)]
    translator = train(tmp_path, more=pairs * 3, size=100, preset=preset)
    assert [translator.translate(source).text.lower() for source, _ in pairs] == [target.lower() for _, target in pairs]


@pytest.mark.parametrize(
    ("odd", "clean"),
    [
        (f"büyük{space}oda", "büyük oda")
        for space in ["\r", "\u2028", "\u2029", "\x85", "\xa0", "\u202f", " \xa0 ", "\x1f"]
    ]
    + [
        ("\ufeffbu oda\r", "bu oda"),
        ("c\u0327ay", "çay"),
        ("Ankara\u2019ya", "Ankara'ya"),
        ("BİR KAHVE", "bir kahve"),
        ("SICAK", "sıcak"),
    ],
)
def test_turkish_that_reads_the_same_translates_the_same(turkish, odd, clean):
    assert turkish.translate(odd).text == turkish.translate(clean).text != clean


@pytest.mark.parametrize(
    "odd", ["\ufed3\ufee8\ufeaa\ufed5", "فن\u0640\u0640دق", "\u200fفندق\u200e", "\u061cفندق", "فُنْدُق", "فندق \u0670"]
)
def test_arabic_that_reads_the_same_translates_the_same(arabic, odd):
    assert arabic.translate(odd).text == arabic.translate("فندق").text
    assert "hotel" in arabic.translate(odd).text.lower()


def test_no_arabic_script_is_left_in_english(arabic):
    assert arabic.translate("أين زغلول وبطليموس ٣٧؟").text.isascii()


def test_empty_lines_stay_empty(turkish, arabic):
    assert [each.text for each in turkish.translate_batch(["", " \t", "\u200e"])] == ["", "", ""]
    assert arabic.translate("\u0640").text == ""


def test_long_lines_are_translated_whole(turkish):
    short, long, word, _ = turkish.translate_batch(["su", "su " * 5000, "x" * 10_000, "su"])
    assert short.text == turkish.translate("su").text
    assert long.text.lower().split().count("water") == 5000
    assert word.text == "x" * 10_000


def test_a_line_of_unknown_words_keeps_its_punctuation(tmp_path):
    line = "“Stop,” she said (twice); it's $3.50, isn't it?"
    csmt.train(source=["ev"], target=["house"], source_lang="en", target_lang="en", out=tmp_path, distortion_limit=0)
    assert csmt.Translator(tmp_path).translate(line).text == line


def test_unusable_pairs_and_odd_spellings_change_nothing(tmp_path):
    source, target = BOOK["tr"][:150], BOOK["en"][:150]
    odd_source = [
        "",
        "ev " * 5000,
        "kapı",
        *(line.replace("ç", "c\u0327").replace(" ", "\xa0") + "\r" for line in source),
    ]
    for name, sides in {
        "clean": (source, target),
        "odd": (odd_source, ["door", "house " * 5000, " ", *target]),
    }.items():
        csmt.train(source=sides[0], target=sides[1], source_lang="tr", target_lang="en", out=tmp_path / name)
    assert files_of(tmp_path / "clean") == files_of(tmp_path / "odd")


@pytest.mark.parametrize("casing", ["truecase", "recase"])
def test_case_is_restored_by_the_rules_of_the_target_language(tmp_path, casing):
    source, target = ["a b c", "b a", "c d"], ["I live in Izmir", "Live it", "In Izmir"]
    csmt.train(source=source, target=target, source_lang="tr", target_lang="en", out=tmp_path / "en", casing=casing)
    assert csmt.Translator(tmp_path / "en").translate("a b c").text == target[0]
    source, target = ["two", "very two"], ["İki", "Çok iki"]
    csmt.train(
        source=source,
        target=target,
        source_lang="en",
        target_lang="tr",
        out=tmp_path / "tr",
        casing=casing,
        preset="moses",
    )
    assert [each.text for each in csmt.Translator(tmp_path / "tr").translate_batch(source)] == target


def test_an_unknown_form_of_a_known_root_is_approximated(tmp_path):
    plain, near = (train(tmp_path / str(n), segmenter="none", approximations=n) for n in (0, 1))
    assert plain.translate("otellerinizden").text == "otellerinizden"
    assert "hotel" in near.translate("otellerinizden").text.lower()
    assert "Otelci" in near.translate("Bay Otelci nerede?").text
