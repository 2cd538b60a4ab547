import gzip
import math
import random
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from moses.moses_cases import (
    ARPA,
    INI,
    LN_10,
    RED_HOUSE,
    RED_HOUSE_SCORE,
    REORDERING,
    TABLE,
    in_moses_terms,
    write_model,
)

from csmt.decoding.translator import Translator
from csmt.errors import CsmtError
from csmt.model.model import Model
from csmt.moses import entries, exporting, tables
from csmt.moses.escaping import escape
from csmt.moses.exporting import export_moses
from csmt.moses.importing import import_moses


def imported(folder, ini=INI, **files):
    import_moses(write_model(folder / "moses", ini, **files), folder / "model")
    return Translator(folder / "model")


def derivation(translator, line, text):
    (found,) = (each for each in translator.n_best(line, 200) if each.text == text)
    return found, in_moses_terms(translator, found)


def assert_red_house(translator):
    best = translator.translate("das haus rot")
    assert (best.text, best.alignment) == ("the red house", [(0, 0), (1, 2), (2, 1)])
    assert best.score == pytest.approx(RED_HOUSE_SCORE, abs=1e-4)
    for name, values in RED_HOUSE.items():
        assert in_moses_terms(translator, best)[name] == pytest.approx(values, abs=1e-5), name


def test_values_worked_by_hand(tmp_path):
    assert_red_house(imported(tmp_path))


def test_an_unknown_word_is_copied_as_it_is(tmp_path):
    found = imported(tmp_path).translate("Das&amp;|x")
    assert found.text == "Das&amp;|x"
    assert found.score == pytest.approx(-100 + 1 + 0.2 + 0.5 * LN_10 * (-0.5 - 3 - 1), abs=1e-4)


def test_a_pair_absent_from_the_reordering_table_adds_nothing(tmp_path):
    _, features = derivation(imported(tmp_path), "das haus", "this house")
    assert features["LexicalReordering0"] == pytest.approx([math.log(0.2), 0, 0, 0, 0, 0])


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text.rstrip("\n"),
        lambda text: "\n\n".join(reversed(text.splitlines())).replace(" ", " \t "),
    ],
)
def test_awkward_tables(tmp_path, damage):
    assert_red_house(imported(tmp_path, table=damage(TABLE), reordering=damage(REORDERING)))


def test_a_gzipped_table_is_found_without_its_ending(tmp_path):
    assert_red_house(
        imported(tmp_path, INI.replace("path=table", "path=pt"), **{"pt.gz": gzip.compress(TABLE.encode())})
    )


def test_zero_is_floored_links_are_optional_and_targets_may_be_empty(tmp_path):
    translator = imported(tmp_path, table="das ||| the ||| 0 1e-60\nja |||  ||| 1 2.718\n ||| no ||| 1 1\n")
    found, features = derivation(translator, "das ja", "the")
    assert features["TranslationModel0"] == pytest.approx([-100, -100 + 0.999896])
    assert found.alignment == []


def test_phrases_past_the_length_limit_are_not_used(tmp_path):
    table = "a b ||| the ||| 1 1\nc ||| red ||| 1 1\n"
    assert imported(tmp_path, table=table).translate("a b").text == "the"
    assert imported(tmp_path, INI + "[max-phrase-length]\n1\n", table=table).translate("a b").text == "a b"


def test_the_table_limit_holds(tmp_path):
    translator = imported(tmp_path, INI.replace("path=table", "path=table table-limit=1"))
    assert [each.text for each in translator.n_best("das", 9)] == ["the"]


def test_forward_reordering_alone(tmp_path):
    ini = INI.replace("features=6", "features=3").replace("bidirectional", "forward").replace(" 0.3 0.3 0.3", "", 1)
    translator = imported(tmp_path, ini, reordering="das ||| the ||| 0.6 0.3 0.1\n")
    _, features = derivation(translator, "das haus rot", "the red house")
    assert features["LexicalReordering0"] == pytest.approx([0, 0, math.log(0.1)])


def test_several_tables_and_language_models(tmp_path):
    more = "PhraseDictionaryMemory name=B num-features=1 path=b\nKENLM name=LM1 path=second\n[weight]\nB= 1\nLM1= 0.1"
    ini = INI.replace("0 T 0", "0 T 0\n1 T 1").replace("[weight]", more)
    translator = imported(tmp_path, ini, b="heim ||| house ||| 0.25\n", second=ARPA.replace("-0.25\t<s>", "-2\t<s>"))
    _, features = derivation(translator, "das heim", "the house")
    assert features["TranslationModel0"] + features["B"] == pytest.approx([math.log(p) for p in (0.5, 0.25, 0.25)])
    assert features["LM0"] + features["LM1"] == pytest.approx([-2.5 * LN_10, -4.25 * LN_10])


def test_a_kenlm_binary_file(tmp_path):
    import kenlm

    binary = Path(__file__).parents[1] / "lm" / "tiny.kenlm"
    translator = imported(tmp_path, table="x ||| a b ||| 1 1\n", **{"lm.arpa": binary.read_bytes()})
    found = translator.translate("x")
    assert found.features["lm0"] == pytest.approx(LN_10 * kenlm.Model(str(binary)).score("a b"), abs=1e-4)
    export_moses(tmp_path / "model", tmp_path / "out")
    assert (tmp_path / "out" / "lm0.kenlm").read_bytes() == binary.read_bytes()


OLDER = """\
[input-factors]\n0\n[mapping]\n0 T 0\n[distortion-limit]\n6
[ttable-file]\n0 0 0 2 table\n[ttable-limit]\n20\n0\n[weight-t]\n0.2\n0.1
[lmodel-file]\n0 0 2 lm.arpa\n[weight-l]\n0.5
[distortion-file]\n0-0 msd-bidirectional-fe 6 reordering\n[weight-d]\n0.1\n0.3\n0.3\n0.3\n0.3\n0.3\n0.3
[weight-w]\n-1
"""


def test_an_older_ini_file_has_no_phrase_penalty(tmp_path):
    assert imported(tmp_path, OLDER).translate("das haus rot").score == pytest.approx(RED_HOUSE_SCORE - 0.6, abs=1e-4)


def test_every_unsupported_setting_is_named_at_once(tmp_path):
    more = "OpSequenceModel path=x\nProbingPT path=x\nKENLM path=lm.arpa factor=1 oov-feature=1\n[weight]\nSparse_a= 1"
    ini = INI.replace("[weight]", more).replace("-msd-", "-mslr-").replace("0 T 0", "0 T 0\n0 G 0")
    with pytest.raises(CsmtError) as caught:
        imported(tmp_path, ini + "[early-distortion-cost]\n1\n[search-algorithm]\n7\n")
    named = "OpSequenceModel|ProbingPT|factor=1|oov-feature=1|Sparse_a|mslr|0 G 0|early-distortion-cost|algorithm 7"
    assert all(name in str(caught.value) for name in [*named.split("|"), "text table", "factored"])
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("table", TABLE + "a ||| b ||| 1\n", "table:6: expected 2 scores, found 1"),
        ("table", "\na ||| b\n", "table:2: expected source"),
        ("table", "a ||| b ||| 1 nan\n", "table:1: expected a probability, found 'nan'"),
        ("table", "a ||| b ||| 1 -0.5\n", "table:1: expected a probability"),
        ("table", "a ||| b ||| 1 0,5\n", "table:1: expected a probability"),
        ("table", "a ||| b ||| 1 1 ||| 0-1\n", "table:1: expected a link"),
        ("table", "a ||| b ||| 1 1 ||| 99999999999999-0\n", "table:1: expected a link"),
        ("table", b"a ||| b ||| 1 1\n\xfd ||| b ||| 1 1\n", "table:2: not UTF-8"),
        ("table", "", "table:1: no phrase pairs"),
        ("reordering", REORDERING[:-10], "reordering:3: expected 6 scores"),
        ("lm.arpa", ARPA[:-30], "fewer entries"),
        ("moses.ini", "", "no phrase table"),
        ("moses.ini", TABLE, "moses.ini:1: not a moses.ini"),
        ("moses.ini", INI.replace("LM0= 0.5", "LM0= x"), "moses.ini:22: expected a number"),
        ("moses.ini", INI.replace("LM0= 0.5", ""), "moses.ini:14: LM0 needs 1 weights, and has 0"),
        ("moses.ini", INI.replace("path=table", "path=gone"), "moses.ini:11: gone: no such file"),
        ("moses.ini", INI.replace("path=table", "table"), "moses.ini:11: expected key=value"),
        ("moses.ini", INI.replace("6  #", "six #"), "moses.ini:6: expected a whole number"),
        ("moses.ini", INI.replace("0 T 0", "0 T 0\n0 T 1"), "two tables on one decoding path"),
        ("moses.ini", OLDER.replace("0 0 0 2", "1 0 0 2"), "binary table PhraseDictionaryBinary"),
        ("moses.ini", OLDER + "[weight-l]\n0.5\n", "more weights"),
    ],
)
def test_damage_is_reported_and_nothing_is_left(tmp_path, name, text, message):
    with pytest.raises(CsmtError, match=message):
        imported(tmp_path, **{name: text})
    assert [path.name for path in tmp_path.iterdir()] == ["moses"]


def test_random_damage_gives_a_model_or_a_message(tmp_path):
    generator = random.Random(0)
    for _ in range(60):
        name, text = generator.choice([("moses.ini", INI), ("moses.ini", OLDER), ("table", TABLE)])
        at = generator.randrange(len(text))
        text = text[:at] + generator.choice(["", "\n", " ", "|||", "=", "-", "[", "9" * 30]) + text[at + 2 :]
        try:
            imported(tmp_path, **{name: text}).translate("das haus rot")
        except CsmtError as error:
            assert "\n" not in str(error)


def random_tables(generator):
    words = ["a", "a!", "ab", "b", "~", "ç", "&amp;", "[X][X]", *(f"w{n}" for n in range(300))]
    pairs = {
        tuple(" ".join(generator.choices(words[: generator.choice([8, 300])], k=generator.randint(1, 4))) for _ in "fe")
        for _ in range(2000)
    }

    def scores(n):
        return " ".join(f"{generator.choice([1, 0.5, 0.25, 2.5e-07, generator.random()]):.4g}" for _ in range(n))

    pairs = sorted(pairs, key=lambda pair: pair[::-1])
    table = [f"{f} ||| {e} ||| {scores(2)} ||| 0-0 {f.count(' ')}-{e.count(' ')}" for f, e in pairs]
    return table, [f"{f} ||| {e} ||| {scores(6)}" for f, e in reversed(pairs)]


def test_shards_keep_every_pair_and_export_sorts_them(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_SHARD_BYTES", 15_000)
    monkeypatch.setattr(entries, "_CHUNK_CHARACTERS", 1)
    monkeypatch.setattr("csmt.text.reading._BLOCK_BYTES", 20_000)
    monkeypatch.setattr(exporting, "_BLOCK_OPTIONS", 100)
    table, reordering = random_tables(random.Random(1))
    translator = imported(tmp_path, table="\n".join(table), reordering="\n".join(reordering))
    assert len(translator.model.table.tries) > 3
    assert export_moses(tmp_path / "model", tmp_path / "out") == []
    for name, lines in [("phrase-table.gz", table), ("reordering-table.gz", reordering)]:
        written = gzip.decompress((tmp_path / "out" / name).read_bytes()).decode().splitlines()
        for line, expected in zip(written, sorted(lines, key=str.encode), strict=True):
            ours, theirs = line.split(" ||| "), expected.split(" ||| ")
            assert ours[:2] == theirs[:2]
            assert list(map(float, ours[2].split())) == pytest.approx(list(map(float, theirs[2].split())), rel=1e-5)
            assert set(" ".join(ours[3:]).split()) == set(" ".join(theirs[3:]).split())


def test_export_then_import_gives_the_same_scores(tmp_path):
    imported(tmp_path)
    export_moses(tmp_path / "model", tmp_path / "my model")
    shutil.rmtree(tmp_path / "moses")
    import_moses(tmp_path / "my model" / "moses.ini", tmp_path / "again")
    assert_red_house(Translator(tmp_path / "again"))


def test_export_escapes_csmts_own_tokens_and_names_what_moses_lacks(tmp_path):
    imported(tmp_path, table="[x]|y ||| <s> \x1f's ||| 1 1 ||| 0-0\n")
    model = Model(tmp_path / "model")
    model.redescribe(replace(model.description, about={}, weights=model.description.weights | {"copied": 1.0}))
    assert export_moses(tmp_path / "model", tmp_path / "out") == ["copied"]
    written = gzip.decompress((tmp_path / "out" / "phrase-table.gz").read_bytes()).decode()
    assert written == "&#91;x&#93;&#124;y ||| &lt;s&gt; \uffed&apos;s ||| 1 1 ||| 0-0\n"
    assert len(set(map(escape, ["\x1fa", "\x1ea", "\uffeda", "&#65517;a"]))) == 4


def test_other_folders_are_not_replaced(tmp_path):
    imported(tmp_path)
    with pytest.raises(CsmtError, match="not written by this command"):
        export_moses(tmp_path / "model", tmp_path / "moses")
    with pytest.raises(CsmtError, match="not written by this command"):
        import_moses(tmp_path / "moses" / "moses.ini", tmp_path / "moses")


RAW = """\
l&apos; eau ||| the water ||| 1 1
de Paris ||| isn &apos;t Paris &apos;s ||| 1 1
. ||| . ||| 1 1
"""


def test_raw_text_with_a_truecase_model(tmp_path, run):
    ini = write_model(tmp_path, INI.replace("6  #", "0 #"), table=RAW, cases="l&apos; (5/6) L&apos; (1)\nParis (3/3)\n")
    languages = ["--source-lang", "fr", "--target-lang", "en"]
    run("csmt", "import-moses", ini, "--out", tmp_path / "model", *languages, "--truecase-model", tmp_path / "cases")
    found = Translator(tmp_path / "model").translate_batch(["L'eau de PARIS. L'eau (Zork & co)", ""])
    assert [each.text for each in found] == ["The water isn't Paris's. The water (Zork & co)", ""]
    with pytest.raises(CsmtError, match="table:1: expected a truecase model"):
        import_moses(ini, tmp_path / "model", source_lang="fr", target_lang="en", truecase_model=tmp_path / "table")
    with pytest.raises(CsmtError, match="both"):
        import_moses(ini, tmp_path / "model", source_lang="fr")


def test_raw_text_is_lowercased_for_a_lowercased_table(tmp_path):
    import_moses(write_model(tmp_path / "moses"), tmp_path / "model", source_lang="de", target_lang="en")
    assert Translator(tmp_path / "model").translate("Das Haus ROT").text == "The red house"
