import random
import subprocess
import sys
from pathlib import Path

import pytest

from csmt.errors import CsmtError
from csmt.morphology.arabic import bama
from csmt.morphology.arabic.characters import CrfSegmenter, SvmSegmenter
from csmt.morphology.arabic.clitics import AffixSegmenter, CliticSegmenter
from csmt.morphology.arabic.fst import FstSegmenter
from csmt.morphology.arabic.mada import MadaAtb, MadaD1, MadaD2, MadaD3
from csmt.morphology.arabic.morphtagger import MorphTagger
from csmt.morphology.arabic.orthography import normalize_orthography
from csmt.morphology.arabic.treebank import read_treebank
from csmt.morphology.segmenter import Reversible
from csmt.text.language import Language
from csmt.text.marks import MORPHEME, SPACING, visible

ARABIC = Language("ar")
WITH_BAMA = [MorphTagger, MadaD1, MadaD2, MadaD3, MadaAtb]
SEGMENTERS = [FstSegmenter, CliticSegmenter, AffixSegmenter, SvmSegmenter, CrfSegmenter, *WITH_BAMA]

NOUNS = ("كتاب", "قلم", "بيت", "ولد", "مكتب", "صديق", "وزير", "لسان", "فندق", "ملك", "درس", "عمل", "بنك", "منزل")
FEMININES = ("سيار", "مدرس", "غرف", "حقيب", "رسال", "جامع", "حديق")
VERBS = ("كتب", "شرب", "فتح", "سمع", "ترك")
HELD_OUT = ("وبكتابهم", "سيارتها", "وللبيت", "وسيكتبها", "لأصدقائه")
TINY_BAMA = {
    "dictPrefixes": """; a comment
,,Pref-0,
w,wa,Pref-0,and <pos>wa/CONJ+</pos>
b,bi,NPref-Bi,by <pos>bi/PREP+</pos>
l,li,NPref-Bi,to <pos>li/PREP+</pos>
wb,wabi,NPref-Bi,and by <pos>wa/CONJ+bi/PREP+</pos>
Al,Al,NPref-Al,the <pos>Al/DET+</pos>
wll,walil,NPref-Al,and to the <pos>wa/CONJ+li/PREP+Al/DET+</pos>
y,ya,IVPref,he <pos>ya/IV3MS+</pos>
wsy,wasaya,IVPref,and he will <pos>wa/CONJ+sa/FUT+ya/IV3MS+</pos>""",
    "dictSuffixes": """,,Suff-0,
hm,hum,Suff-h,their <pos>+hum/POSS_PRON_3MP</pos>
hA,hA,Suff-h,her <pos>+hA/IVSUFF_DO:3FS</pos>
h,hu,Suff-h,his <pos>+hu/POSS_PRON_3MS</pos>
p,ap,NSuff-ap,<pos>+ap/NSUFF_FEM_SG</pos>
thA,athA,NSuff-ath,her <pos>+ap/NSUFF_FEM_SG+hA/POSS_PRON_3FS</pos>""",
    "dictStems": """;--- ktb
;; katab_1
ktb,kotub,IV,write
ktAb,kitAb,N,book
;--- byt
byt,bayot,N,house
;--- syr
syAr,say~Ar,Nap,car
;--- Sdq
>SdqA},>aSodiqA},N,friends
;--- wjd
wjd,wajad,PV,find
;--- jd
jd,jad~,N,grandfather""",
    "tableAB": "Pref-0 N\nPref-0 Nap\nPref-0 PV\nNPref-Bi N\nNPref-Al N\nNPref-Al Nap\nIVPref IV",
    "tableAC": "Pref-0 Suff-0\nPref-0 Suff-h\nPref-0 NSuff-ap\nPref-0 NSuff-ath\nNPref-Bi Suff-0\nNPref-Bi Suff-h\n"
    "NPref-Al Suff-0\nNPref-Al NSuff-ap\nIVPref Suff-0\nIVPref Suff-h",
    "tableBC": "N Suff-0\nN Suff-h\nNap NSuff-ap\nNap NSuff-ath\nIV Suff-0\nIV Suff-h\nPV Suff-0",
}


@pytest.fixture(scope="module", autouse=True)
def tiny_bama(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bama")
    for name, text in TINY_BAMA.items():
        (folder / name).write_text(text.replace(",", "\t") + "\n")
    installed = bama.bama_folder()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bama, "bama_folder", lambda: folder)
        yield installed


@pytest.fixture(scope="module")
def corpus():
    words = ["أصدقاء", "الأصدقاء", "أصدقائها", "أصدقائهم"]
    for stem in (*NOUNS, *(stem + "ة" for stem in FEMININES)):
        words += [front + stem for front in ("", "", "", "ال", "ال", "و", "ب", "ل", "وب", "وال", "لل", "ولل")]
        words += [front + stem.replace("ة", "ت") + back for front in ("", "ل") for back in ("ه", "ها", "هم", "ك")]
    words += [front + stem + back for stem in VERBS for front in ("ي", "ي", "ت", "سي", "وي") for back in ("", "", "ها")]
    words = [word for word in words if word not in HELD_OUT] * 2
    random.Random(0).shuffle(words)
    return [[*words[start : start + 4], "."] for start in range(0, len(words), 4)]


def fitted(kind, sentences, treebank=None):
    segmenter = kind(ARABIC)
    segmenter.fit(sentences, treebank)
    return segmenter


def shown(segmenter, words):
    return " | ".join(" ".join(map(visible, segments)) for segments in segmenter.segment(words))


def marked(text):
    return text.replace("+", MORPHEME).split(" ")


ATB = "و+ ب+ كتاب +هم | سيارة +ها | و+ ل+ البيت | و+ سيكتب +ها | ل+ أصدقاء +ه"
D3 = "و+ ب+ كتاب +هم | سيارة +ها | و+ ل+ ال+ بيت | و+ س+ يكتب +ها | ل+ أصدقاء +ه"
EXPECTED = {
    **dict.fromkeys([SvmSegmenter, CrfSegmenter, MorphTagger, MadaAtb], ATB),
    **dict.fromkeys([FstSegmenter, CliticSegmenter, MadaD3], D3),
    MadaD1: "و+ بكتابهم | سيارتها | و+ للبيت | و+ سيكتبها | لأصدقائه",
    MadaD2: "و+ ب+ كتابهم | سيارتها | و+ ل+ البيت | و+ س+ يكتبها | ل+ أصدقائه",
    AffixSegmenter: "و+ ب+ كتاب +هم | سيارة +ها | و+ ل+ ال+ بيت | و+ س+ ي+ كتب +ها | ل+ أصدقاء +ه",
}


@pytest.mark.parametrize("spell", [str, normalize_orthography])
@pytest.mark.parametrize("kind", SEGMENTERS)
def test_unseen_words_are_split_by_scheme(kind, spell, corpus):
    segmenter = fitted(kind, [list(map(spell, words)) for words in corpus])
    assert shown(segmenter, list(map(spell, HELD_OUT))) == spell(EXPECTED[kind])
    assert shown(segmenter, ["وزير", "لسان", "بنك"]) == "وزير | لسان | بنك"


@pytest.mark.parametrize("kind", SEGMENTERS)
def test_a_saved_model_answers_alike_in_any_order_and_needs_no_bama(kind, corpus, tmp_path, monkeypatch):
    segmenter = fitted(kind, corpus)
    segmenter.save(tmp_path)
    monkeypatch.setattr(bama, "bama_folder", lambda: None)
    loaded = kind.load(tmp_path, ARABIC)
    generator = random.Random(1)
    noise = [
        ["".join(generator.choices("وفبكلستاهيمنرد", k=generator.randint(1, 8))) for _ in "abc"] for _ in range(99)
    ]
    lines = [*corpus, *noise]
    expected = [segmenter.segment(words) for words in lines]
    assert [loaded.segment(words) for words in reversed(lines)] == expected[::-1]
    for segments in (segments for line in expected for segments in line):
        assert sum(MORPHEME not in segment for segment in segments) == 1
        assert all(segment.strip(MORPHEME) for segment in segments)


@pytest.mark.parametrize("sentences", [[], [[]], [["hello", "."]], [["كتاب"]]])
@pytest.mark.parametrize("kind", SEGMENTERS)
def test_other_tokens_are_kept_whatever_the_training_text(kind, sentences, tmp_path):
    fitted(kind, sentences).save(tmp_path)
    segmenter = kind.load(tmp_path, ARABIC)
    words = ["Tom", "12", "٣", "😀", "a|b", "+ler", "الـ5", "وx", "\u0670", "و" * 10_000, "و", SPACING + "."]
    assert segmenter.segment(words) == [(word.replace("ـ", ""),) for word in words]
    assert segmenter.segment([]) == []
    assert segmenter.segment(["وَكِتَابُهُمْ"]) == segmenter.segment(["وكتابهم"])


def test_affixes_include_endings_but_not_the_feminine(corpus):
    words = ["السيارات", "سيارة", "يكتبونها", "يكتبوها"]
    assert shown(fitted(AffixSegmenter, corpus), words) == "ال+ سيار +ات | سيارة | ي+ كتب +ون +ها | ي+ كتب +وا +ها"


def test_function_words():
    words = ["علي", "عليهم", "منا", "لأنني", "وله", "بهذا", "لكن", "كان", "كأن", "الذي", "اليه"]
    assert shown(fitted(CliticSegmenter, []), words) == (
        "على +ي | على +هم | من +نا | ل+ أن +ني | و+ ل +ه | ب+ هذا | لكن | كان | ك+ أن | الذي | الى +ه"
    )


def test_the_corpus_decides_between_readings():
    grandfather = fitted(CliticSegmenter, [["جدار", "الجدار", "جداره", "بجدار"]])
    conscience = fitted(CliticSegmenter, [["الوجدار", "بالوجدار", "للوجدار", "بوجداره"]])
    assert (shown(grandfather, ["وجدار"]), shown(conscience, ["وجدار"])) == ("و+ جدار", "وجدار")


def test_a_frequent_name_stays_whole():
    poison = [["سام", "السام", "سامه"]]
    assert shown(fitted(CliticSegmenter, [*poison, ["سامي"]]), ["سامي"]) == "سام +ي"
    assert shown(fitted(CliticSegmenter, poison + [["سامي"]] * 3000), ["سامي"]) == "سامي"


@pytest.mark.parametrize("kind", [CliticSegmenter, SvmSegmenter, CrfSegmenter, MorphTagger, MadaAtb])
def test_a_treebank_overrules_the_corpus(kind, corpus, tmp_path):
    treebank = tmp_path / "gold"
    treebank.write_text("بقلم\tNOUN\nبعمل\tNOUN\nبدرس\tNOUN\nبملك\tNOUN\n", encoding="utf-8")
    assert shown(fitted(kind, corpus), ["بقلم"]) == "ب+ قلم"
    assert shown(fitted(kind, corpus, treebank), ["بقلم"]) == "بقلم"


@pytest.mark.parametrize("kind", [MorphTagger, MadaAtb])
def test_context_decides_between_bama_analyses(kind, tmp_path):
    treebank = tmp_path / "gold"
    treebank.write_text("قد\tPART\nوجد\tV\n.\tPUNC\nبيت\tNOUN\nو+جد\tCONJ+NOUN\n.\tPUNC\n" * 300, encoding="utf-8")
    segmenter = fitted(kind, [["جد", "الجد", "جده"]], treebank)
    assert shown(segmenter, ["قد", "وجد", "."]) == "قد | وجد | ."
    assert shown(segmenter, ["بيت", "وجد", "."]) == "بيت | و+ جد | ."


def test_joining_restores_every_word(corpus):
    segmenter = fitted(FstSegmenter, corpus)
    assert isinstance(segmenter, Reversible)
    words = [*HELD_OUT, "علي", "منا", "أصدقاؤه", "كِتَابُهُ", "للذي", "Tom", *(word for line in corpus for word in line)]
    segments = segmenter.segment_reversibly(words)
    assert segments[: len(HELD_OUT)] == segmenter.segment(HELD_OUT)
    assert segmenter.join([segment for word in segments for segment in word]) == words


def test_stray_clitics_join_nothing():
    joined = FstSegmenter(ARABIC).join(marked("+ه ل+ Tom +ها . +ك بيت +ه +ها و+"))
    assert joined == ["ه", "ل", "Tom", "ها", ".", "ك", "بيته", "ها", "و"]


def test_bama_roots_respect_the_compatibility_tables():
    assert bama.bama_roots("وَجَدَ") == ["جد", "وجد"]
    assert bama.bama_roots("وسيكتبها") == bama.bama_roots("الكتاب") == ["كتب"]
    assert bama.bama_roots("الكتابه") == bama.bama_roots("يكتاب") == bama.bama_roots("كتابة") == []
    assert bama.bama_roots("ktAb") == []


@pytest.mark.parametrize("kind", WITH_BAMA)
def test_without_bama_the_install_command_is_named(kind, monkeypatch):
    monkeypatch.setattr(bama, "bama_folder", lambda: None)
    assert not bama.bama_available() and bama.bama_roots("كتاب") == []
    with pytest.raises(CsmtError, match=r"pip install .*\[arabic\]"):
        fitted(kind, [["كتاب"]])


def conllu(*rows):
    return "".join(f"{i}\t{form}\t_\t{tag}\t_\t_\t_\t_\t_\t{misc}\n" for i, form, tag, misc in rows)


TIGHT = "SpaceAfter=No"
TREEBANKS = [
    "refTok\trefPOS\nو+ل+ال+بيت\tCONJ+PREP+DET+NOUN\nسيار+ت+ها\tNOUN+NSUFF+PRON\nكتب+نا\tV+PRON\n.\tPUNC\n",
    conllu(
        *[(1, "و", "CCONJ", TIGHT), (2, "ل", "ADP", TIGHT), (3, "لبيت", "NOUN", "_"), (4, "سيارت", "NOUN", TIGHT)],
        *[(5, "ها", "PRON", "_"), (6, "كتبنا", "VERB", TIGHT), (7, ".", "PUNCT", "_")],
    ),
    "# text\n"
    + conllu(
        *[("1-3", "وللبيت", "_", "_"), (1, "و", "CCONJ", "_"), (2, "ل", "ADP", "_"), (3, "البيت", "NOUN", "_")],
        *[("4-5", "سيارتها", "_", "_"), (4, "سيارة", "NOUN", "_"), (5, "ها", "PRON", "_"), ("5.1", "x", "X", "_")],
        *[(6, "كتبنا", "VERB", "_"), (7, ".", "PUNCT", "_")],
    ),
]


@pytest.mark.parametrize("text", TREEBANKS)
def test_treebank_formats(text, tmp_path):
    (tmp_path / "gold").write_text(text, encoding="utf-8")
    (sentence,) = read_treebank(tmp_path / "gold")
    cuts = [(gold.word, gold.cuts) for gold in sentence]
    assert cuts == [("وللبيت", {1, 2}), ("سيارتها", {5}), ("كتبنا", set()), (".", set())]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ":1: no annotated words"),
        ("بيت\tNOUN\nهذا بيت\n", ":2: expected CoNLL-U"),
        (conllu((1, "بيت", "NOUN", "_")) + "2\tو\n", ":2: expected an id"),
        (conllu((0, "بيت", "NOUN", "_")), ":1: expected an id"),
    ],
)
def test_bad_treebanks(text, message, tmp_path):
    (tmp_path / "gold").write_text(text, encoding="utf-8")
    with pytest.raises(CsmtError, match=message):
        read_treebank(tmp_path / "gold")


def test_accuracy_on_wikinews(shared, tiny_bama, tmp_path):
    text = tmp_path / "text"
    text.write_bytes(b"\n".join((shared / "data/ar-en/train.ar").read_bytes().split(b"\n")[:500]))
    names = ["clitics", *["morphtagger"] * (tiny_bama is not None)]
    command = [sys.executable, Path(__file__).parents[2] / "tools/evaluate_arabic.py", "--develop", "--text", text]
    command += ["--running", text, "--wikinews", shared / "data/arabic-gold/WikiNews.pos.ref", "--segmenters", *names]
    rows = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[2:]
    assert len(rows) == len(names)
    for row in rows:
        alone, with_treebank = map(float, row.split("|")[2:4])
        assert 95 < alone < with_treebank and with_treebank > 96
