"""Glossaries, tags, placeholders, long lines and updates."""

import random
import re
import shutil
from xml.dom.minidom import parseString

import pytest
from pipeline.corpus import BOOK, UNSEEN, files_of, train, write

import csmt

GLOSSARY = {
    "zorbat": "Zorbat™ device",
    "kredi kartı": "plastic",
    "otel": "inn",
    "yakın otel": "local lodge",
    "zorbak": "widget",
}


@pytest.fixture(scope="module", params=[{}, {"segmenter": "none"}, {"decoder": "hiero"}], ids=str)
def folder(request, tmp_path_factory):
    return train(tmp_path_factory.mktemp("control") / "model", **request.param).model.folder


@pytest.fixture(scope="module")
def translator(folder):
    return csmt.Translator(folder)


@pytest.mark.parametrize(
    ("line", "term"),
    [
        ("Zorbat nerede?", "Zorbat™ device"),
        ("Zorbata gitmek istiyorum.", "Zorbat™ device"),
        ("Zorbatlarımızdan geldik.", "Zorbat™ device"),
        ("Zorbağı kaybettim.", "widget"),
        ("Kredi kartımı kaybettim.", "plastic"),
        ("Otelde internet var mı?", "inn"),
        ("En yakın otel nerede?", "local lodge"),
    ],
)
def test_terms_are_forced_even_when_inflected(folder, line, term):
    for each in csmt.Translator(folder, glossary=GLOSSARY).n_best(line, 5):
        assert each.text.lower().count(term.lower()) == 1
        assert not re.search("zorba[ğt]\\w", each.text.lower())


def test_a_glossary_changes_no_other_line(folder, translator):
    lines = [line for line in UNSEEN["tr"] if "otel" not in line.lower()] + ["Otobüs nerede?", "Zorbas", ""]
    with_glossary = csmt.Translator(folder, glossary=GLOSSARY).translate_batch(lines)
    assert [each.to_json() for each in with_glossary] == [each.to_json() for each in translator.translate_batch(lines)]


def test_a_glossary_file_is_read_as_spreadsheets_save_it(folder, run, tmp_path):
    (tmp_path / "terms.csv").write_bytes('\ufeffEnglish;Turkish\r\n"inn; small";Otel\r\n;kapı\r\n'.encode())
    assert "inn; small" in run("csmt-decode", folder, "--glossary", tmp_path / "terms.csv", stdin="Otel nerede?").stdout
    with pytest.raises(csmt.CsmtError, match="both 'inn' and 'hostel'"):
        csmt.Translator(folder, glossary=write(tmp_path / "two.tsv", ["otel\tinn", "Otel\thostel"]))


def test_arabic_clitics_around_a_term_are_translated(tmp_path):
    translator = csmt.Translator(train(tmp_path, "ar").model, glossary={"فندق": "inn"})
    assert "the inn" in translator.translate("أين الفندق؟").text
    assert "Zorbat" in csmt.Translator(translator.model, glossary={"زوربات": "Zorbat"}).translate("وبالزوربات").text
    kept = {"٣٫٥": "3.5", "https://example.org/مصر": "https://example.org/مصر", "{اسم}": "{اسم}"}
    assert {token: translator.translate(token).text for token in kept} == kept


def test_a_term_does_not_match_other_words_that_start_like_it(folder):
    translator = csmt.Translator(folder, glossary=dict.fromkeys(["kur", "göz"], "TERM"))
    assert ["TERM" in translator.translate(word).text for word in ["kurdum", "gözlük", "gözlerim"]] == [
        False,
        False,
        True,
    ]


def test_no_word_crosses_a_block_tag(translator):
    parts = ["Müzeye gitmek", "istiyorum"]
    first, second = (each.text for each in translator.translate_batch(parts))
    assert translator.translate("<li>{}</li><li>{}</li>".format(*parts)).text == f"<li>{first}</li><li>{second}</li>"


@pytest.mark.parametrize(
    "token",
    [
        "{name}",
        "{{user_Name}}",
        "{{ oda }}",
        "{oda adı}",
        "${n}",
        "%s",
        "%1$d",
        "%(count)d",
        "12",
        "3,5",
        "a@b.org",
        "http://x.org/A?b=1",
    ],
)
def test_placeholders_numbers_and_addresses_come_through_once(translator, token):
    for line in [f"{token} için bir bilet istiyorum.", f"Bir oda istiyorum, {token}.", f"{token}'a gittik."]:
        assert translator.translate(line).text.count(token) == 1


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Bugün hava <b>çok soğuk</b>.", "The weather is <b>very cold</b> today."),
        ('<p class="a b">Bu <i>oda</i> temiz değil.</p>', '<p class="a b">This <i>room</i> is not clean.</p>'),
        ("<b><i>Bugün</i></b> hava çok soğuk.<br/>", "The weather is very cold <b><i>today</i></b>.<br/>"),
        ("<img src='x'>", "<img src='x'>"),
        ("<b></b>", "<b></b>"),
        (
            '<a\nhref="su">Su</a> <script>\nif (su < 1) su;</script>',
            '<a\nhref="su">Water</a> <script>\nif (su < 1) su;</script>',
        ),
        ("&quot;Su&quot;", "&quot;Water&quot;"),
    ],
)
def test_tags_go_where_their_words_do(translator, line, expected):
    assert translator.translate(line).text == expected


def test_any_markup_stays_well_formed_and_changes_no_word(translator):
    rng = random.Random(0)

    def marked(words):
        if len(words) < 2 or rng.random() < 0.2:
            return " ".join(words) + rng.choice(["", "", "<img/>"])
        cut, name = rng.randrange(1, len(words)), rng.choice("abc")
        inner = f"{marked(words[:cut])} {marked(words[cut:])}"
        return f"<{name}>{inner}</{name}>" if rng.random() < 0.6 else inner

    for line in BOOK["tr"][::9]:
        source = marked(line.split())
        text = translator.translate(source).text
        parseString(f"<root>{text}</root>")
        assert sorted(re.findall("<.*?>", text)) == sorted(re.findall("<.*?>", source))
        assert re.sub("<.*?>| ", "", text) == translator.translate(line).text.replace(" ", "")


def test_a_paragraph_is_its_sentences(translator):
    sentences = [line for line in UNSEEN["tr"] if line[-1] in ".?"]
    alone, together = translator.translate_batch(sentences), translator.translate(" ".join(sentences))
    assert together.text == " ".join(each.text for each in alone)
    assert together.score == pytest.approx(sum(each.score for each in alone))
    assert together.features["lm"] == pytest.approx(sum(each.features["lm"] for each in alone))
    words = [(each.source_tokens[s], each.target_tokens[t]) for each in [together, *alone] for s, t in each.alignment]
    assert words[: len(words) // 2] == words[len(words) // 2 :]

    best, second = translator.n_best(" ".join(sentences), 2)
    losses = [listed[0].score - listed[1].score for listed in translator.n_best_batch(sentences, 2) if listed[1:]]
    assert best.score - second.score == pytest.approx(min(losses))


def test_updates_come_back_verbatim_and_teach_their_words(folder, tmp_path, run):
    model = shutil.copytree(folder, tmp_path / "model")
    csmt.update(
        model, source=["Bu oda temiz değil.", "Planetaryum nerede?"], target=["wrong", "Where is the planetarium?"]
    )
    run(
        "csmt",
        "update",
        model,
        "--pairs",
        write(tmp_path / "fixed.tsv", ["Bu oda temiz değil.\tthis  room is filthy !"]),
    )
    csmt.tune(model, UNSEEN["tr"][:3], UNSEEN["en"][:3], rounds=0)
    translator = csmt.Translator(model)
    assert translator.translate("bu oda temiz değil.").text == "this room is filthy !"
    assert translator.translate("Planetaryum nerede?").text == "Where is the planetarium?"
    assert "planetarium" in translator.translate("Planetaryuma gitmek istiyorum.").text.lower()

    pairs = {"KAPAT": "CLOSE", "Kapat": "Close", "Selam {Ad}": "Hi {Ad}", "<b>Kaydet</b> şimdi.": "<b>Save</b> now."}
    csmt.update(model, source=list(pairs), target=list(pairs.values()))
    translator = csmt.Translator(model)
    assert {source: translator.translate(source).text for source in pairs} == pairs
    assert "{ad}" in translator.translate("Selam {ad}").text
    assert translator.translate("Kaydet şimdi.").text == "Save now."

    before = files_of(model)
    with pytest.raises(csmt.CsmtError, match="line missing"):
        csmt.update(model, source=["a", "b"], target=["c"])
    assert files_of(model) == before


def test_retraining_keeps_updates(tmp_path):
    train(tmp_path, size=50)
    csmt.update(tmp_path, source=["Merhaba."], target=["Howdy!"])
    assert train(tmp_path, size=60).translate("Merhaba.").text == "Howdy!"
