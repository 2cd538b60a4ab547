"""The expected analyses and spellings are model-written, from Turkish grammar."""

import random
import shutil

import pytest

from csmt.errors import CsmtError
from csmt.morphology.segmenter import Reversible
from csmt.morphology.turkish.analyzer import TurkishAnalyzer
from csmt.morphology.turkish.prior import pos_of
from csmt.morphology.turkish.suffixes import TAGS, morphemes_of
from csmt.text.language import Language
from csmt.text.marks import MORPHEME, SPACING, visible
from csmt.text.tokenizer import Tokenizer

TURKISH = Language("tr")
tokenize = Tokenizer(TURKISH).tokenize
CORPUS = """
Tom'un arabası nerede?
Mary'nin annesi Tom'a kitabı verdi.
Mary'ye bunu söyledim.
Kedi Kate'te uyuyor.
Blorklar geldi mi?
Blorkta ve blorktan başka bir şey yok.
Sen de geliyor musun?
"""
AWKWARD = ["", "'", "''", "'x", "+ler", "[X]", "|||", "3,5", "😀", "kitapكتاب", "http://a.b/evler", "a" * 10_000]
AWKWARD += ["evlerinde" + "kilerinde" * 40, "KİTAPLAR", "eVler", "ev" + SPACING, SPACING + "'de", "ǅ", "²", "'de"]


@pytest.fixture(scope="module")
def analyzer():
    analyzer = TurkishAnalyzer(TURKISH)
    analyzer.fit([tokenize(line) for line in CORPUS.splitlines()])
    return analyzer


@pytest.fixture(scope="module")
def saved(analyzer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("analyzer")
    analyzer.save(folder)
    return folder


def shown(segments):
    return visible(" ".join(piece for word in segments for piece in word))


def marked(text):
    return text.replace("+", MORPHEME).split(" ")


def test_the_papers_example(analyzer):
    assert shown(analyzer.segment_as_written(["yapamayacaksan"])) == "yap +a +ma +yacak +sa +n"
    assert shown(analyzer.segment(["yapamayacaksan"])) == "yap +Able +Neg +Fut +Cond +A2sg"


@pytest.mark.parametrize(
    ("word", "analysis"),
    [
        ("evlerimizden", "ev Pl P1pl Abl"),
        ("kitabım", "kitap P1sg"),
        ("kitapta", "kitap Loc"),
        ("rengi", "renk P3sg"),
        ("ağzına", "ağız P3sg Dat"),
        ("hakkımız", "hak P1pl"),
        ("saatler", "saat Pl"),
        ("suyun", "su Gen"),
        ("buzdolabına", "buzdolabı Dat"),
        ("buzdolapları", "buzdolabı Pl P3sg"),
        ("bana", "ben Dat"),
        ("onunla", "o Ins"),
        ("gidiyorum", "git Prog1 A1sg"),
        ("söylüyor", "söyle Prog1 A3sg"),
        ("okumuyorduk", "oku Neg Prog1 Past A1pl"),
        ("diyeceğim", "de Fut A1sg"),
        ("gelirler", "gel Aor A3pl"),
        ("yapar", "yap Aor A3sg"),
        ("gelmem", "gel Neg Aor A1sg"),
        ("gördüğümü", "gör PastPart P1sg Acc"),
        ("evdekiler", "ev Loc Rel Pl"),
        ("hastaymışsınız", "hasta Narr A2pl"),
    ],
)
def test_a_word_is_read_and_spelt(analyzer, word, analysis):
    root, *morphemes = analysis.split()
    found = [tags for lemma, tags in analyzer.lexicon.analyze(word) if (lemma, morphemes_of(tags)) == (root, morphemes)]
    assert found
    assert "".join(analyzer.lexicon.spell(root, pos_of(found[0]), morphemes) or [root]) == word


@pytest.mark.parametrize(
    "word", ["evlar", "kitapım", "kitabda", "kitapda", "gitiyor", "söyleyor", "gelecekim", "geler"]
)
def test_a_breach_of_harmony_has_no_analysis(analyzer, word):
    roots = {root for root, _ in analyzer.lexicon.analyze(word)}
    assert not roots & {"ev", "kitap", "git", "söyle", "gel"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("kaldı gitti gördü koştu", "kal +Past git +Past gör +Past koş +Past"),
        ("düğmeyi çağırınız", "düğme çağır"),
        ("sabırsızca", "sabırsızca"),
        ("geliyor musun", "gel +Prog1 mi +A2sg"),
        ("zorbat'ta", "zorbat +Loc"),
        ("evler'e", "evler +Dat"),
        ("zorbatlarımızdan", "zorbat +Pl +P1pl +Abl"),
        ("blorka zlinda", "blork +Dat zlinda"),
    ],
)
def test_segments(analyzer, text, expected):
    assert shown(analyzer.segment(tokenize(text))) == expected


def test_roots(analyzer):
    assert analyzer.roots("kitaplarımızdan")[0] == "kitap"
    assert analyzer.roots("gidemedik") == ["git"]
    assert analyzer.roots("zorbatlarımızdan") == ["zorbat"]
    assert [analyzer.roots(word) for word in ("mary", "1984", "'un", "zorbat")] == [[]] * 4


def test_awkward_tokens_lose_nothing(analyzer):
    segments = analyzer.segment(AWKWARD)
    assert len(segments) == len(AWKWARD) and all(segments)
    assert segments[:13] == [(word,) for word in AWKWARD[:13]]


def test_context_is_learnt_from_plain_text():
    nouns = ["araba", "kedi", "masa", "elma", "oda", "gemi"]
    sentences = [["adamın", noun + {"a": "sı", "i": "si"}[noun[-1]], "güzel"] for noun in nouns]
    sentences += [["dün", noun + {"a": "yı", "i": "yi"}[noun[-1]], "gördüm"] for noun in nouns]
    sentences += [[f"{stem}i"] for stem in ("ev", "defter", "kalem", "öğretmen")]
    analyzer = TurkishAnalyzer(TURKISH)
    analyzer.fit(sentences * 30)
    assert analyzer.analyze(["adamın", "kitabı", "güzel"])[1].tags == "Noun+P3sg"
    assert analyzer.analyze(["dün", "kitabı", "gördüm"])[1].tags == "Noun+Acc"


@pytest.mark.parametrize(
    ("segments", "text"),
    [
        ("kitap +Pl +P1pl +Abl", "kitaplarımızdan"),
        ("Çocuk +Dat", "Çocuğa"),
        ("İste +Neg +Prog1 +A1sg", "İstemiyorum"),
        ("ara +Past", "aradı"),
        ("git +Able +Neg +Fut +A1pl", "gidemeyeceğiz"),
        ("git +Able +Aor", "gidebilir"),
        ("gözlük +P1sg", "gözlüğüm"),
        ("Mary +Dat", "Mary 'ye"),
        ("Kate +Abl", "Kate 'ten"),
        ("Zorbat +Loc", "Zorbat 'ta"),
        ("1940 +Loc", "1940 'ta"),
        ("2006 +Dat", "2006 'ya"),
        ("gör +Past +A2sg +mI", "gördün mü"),
        ("oku +Prog1 +mI +A2pl", "okuyor musunuz"),
        ("Tom +dA ben +dA", "Tom da ben de"),
        ("+Loc ev +Prog1 +Loc +Nonsense , +Pl", "evde ,"),
        ("kedi +A3pl +Dat", "kedilere"),
    ],
)
def test_join(analyzer, segments, text):
    assert " ".join(analyzer.join(marked(segments))) == text


def test_the_target_side_is_split(analyzer):
    assert isinstance(analyzer, Reversible)
    segments = analyzer.segment_reversibly(tokenize("Kitapları Mary'ye verdin mi?"))
    assert [word[0].replace(MORPHEME, "+") for word in segments] == ["Kitap", "Mary", "+Dat", "ver", "+mI", "?"]


def test_any_sentence_round_trips(analyzer):
    draw = random.Random(1)
    words = [*tokenize(CORPUS), *AWKWARD[1:], "mı", "mu", "Mi", "da", "de", "'ta", "'nı", "Bankası", "deyip", "Evde"]
    for _ in range(2000):
        sentence = draw.choices(words, k=draw.randrange(6))
        segments = [piece for word in analyzer.segment_reversibly(sentence) for piece in word]
        assert analyzer.join(segments) == sentence


def test_any_segments_join_and_keep_their_stems(analyzer):
    draw = random.Random(2)
    stems = ["ev", "gel", "Tom", "az", "ve", "12", "?", "yap"]
    suffixes = [MORPHEME + tag for tag in [*sorted(TAGS), "", "Neg.Inf3", "x"]]
    for _ in range(1000):
        chosen = draw.choices(stems, k=3)
        segments = [piece for stem in chosen for piece in (*draw.choices(suffixes, k=draw.randrange(4)), stem)]
        words = [word for word in analyzer.join(segments) if not word.startswith("'")]
        assert MORPHEME not in "".join(words)
        assert all(word.startswith(stem) for word, stem in zip(words, chosen, strict=True))


def test_a_saved_analyzer_stands_alone_and_ignores_earlier_lines(analyzer, saved, monkeypatch):
    monkeypatch.setattr("csmt.morphology.turkish.roots.find_spec", lambda name: None)
    sentences = [tokenize(TURKISH.lower(line)) for line in CORPUS.splitlines()] + [["yazacak"], ["yazabilir"]]
    loaded = TurkishAnalyzer.load(saved, TURKISH)
    assert [loaded.segment(words) for words in reversed(sentences)][::-1] == list(map(analyzer.segment, sentences))
    with pytest.raises(CsmtError, match="pip install zeyrek"):
        loaded.fit(sentences)


def test_a_damaged_file_is_named(saved, tmp_path):
    folder = shutil.copytree(saved, tmp_path / "copy")
    (folder / "analyzer.json").write_text('{"lexicon": {')
    with pytest.raises(CsmtError, match=r"analyzer\.json: damaged"):
        TurkishAnalyzer.load(folder, TURKISH)


def test_a_policy_file_is_applied_and_saved(saved, tmp_path):
    analyzer, words = TurkishAnalyzer.load(saved, TURKISH), ["kitaplarımızdan", "kitabımda", "arabayı", "onu"]
    analyzer.segment(words)
    (tmp_path / "mine").write_text("# mine\nPl delete\nP1sg merge\nAbl merge  # too\nPron:Acc delete\n")
    analyzer.set_policy(tmp_path / "mine")
    analyzer.save(tmp_path)
    for segmenter in analyzer, TurkishAnalyzer.load(tmp_path, TURKISH):
        assert shown(segmenter.segment(words)) == "kitap +P1pl.Abl kitabım +Loc araba +Acc o"


def test_other_languages_are_refused():
    with pytest.raises(CsmtError, match="for Turkish"):
        TurkishAnalyzer(Language("fr"))
