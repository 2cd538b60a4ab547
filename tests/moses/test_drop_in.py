import json
import math
import os
import random

import pytest
from moses.moses_cases import INI, RED_HOUSE, RED_HOUSE_SCORE, TABLE, read_n_best, write_model

from csmt.moses.inputs import parse_plf, parse_xml

LATTICE_INI = (
    INI.replace("[weight]", "InputFeature num-input-features=1 real-word-count=1\n[weight]") + "InputFeature0= 1 0\n"
)


@pytest.fixture
def ini(tmp_path):
    return write_model(tmp_path / "moses")


def best(decode, ini, line, *flags):
    listing = ["-n-best-list", "-", 1, "-include-segmentation-in-n-best"]
    (entry,) = read_n_best(decode(ini, line, *flags, *listing))
    return entry


def test_as_a_command(ini, run):
    assert run("csmt-decode", "-f", ini, stdin="das haus rot\n\nzork\n").stdout == "the red house\n\nzork\n"
    own = run("csmt-decode", "--config", ini, "--json", "--beam", 9, "-v", 0, stdin="das haus rot\n")
    assert json.loads(own.stdout)["score"] == pytest.approx(RED_HOUSE_SCORE, abs=1e-4)


def test_n_best_lists(ini, decode, tmp_path):
    flags = ["-include-segmentation-in-n-best", "-print-alignment-info-in-n-best", "-threads", 2, "-s", 100]
    out = decode(ini, "das haus rot\ndas\n", "-n-best-list", tmp_path / "list", 3, "distinct", *flags)
    assert out == "the red house\nthe\n"
    entries = read_n_best((tmp_path / "list").read_text())
    assert [entry[0] for entry in entries] == [0, 0, 0, 1, 1]
    _, _, features, score, rest = entries[0]
    assert features == {name: pytest.approx(values, abs=1e-5) for name, values in RED_HOUSE.items()}
    assert score == pytest.approx(RED_HOUSE_SCORE, abs=1e-4)
    assert rest == ["0=0 2=1 1=2", "0-0 2-1 1-2"]


@pytest.mark.parametrize(
    ("flags", "line", "expected"),
    [
        (["-t"], "das haus rot", "the |0-0| red |2-2| house |1-1|"),
        (["-print-alignment-info"], "das haus rot", "the red house ||| 0-0 2-1 1-2"),
        (["-dl", "0"], "das haus rot", "the house red"),
        (["-dl", "-1", "-search-algorithm", "1", "-cube-pruning-pop-limit", "400"], "das haus rot", "the red house"),
        (["-weight-overwrite", "Distortion0= 50 LM0= 0.4"], "das haus rot", "the house red"),
        (["-drop-unknown", "-dl", "0", "-t"], "das zork z9", "the |0-0| z9 |2-2|"),
        (["-drop-unknown", "false"], "zork", "zork"),
        (["-output-hypo-score"], "das haus rot", f"{RED_HOUSE_SCORE:.6g} the red house"),
    ],
)
def test_flags(ini, decode, flags, line, expected):
    assert decode(ini, line, *flags) == expected + "\n"


def test_show_weights_compiles_nothing(ini, decode, cache):
    lines = decode(ini, "", "-show-weights", "-weight-overwrite", "LM0= -2e-3").splitlines()
    assert {"LM0= -0.002000", "TranslationModel0= 0.200000 0.100000", "UnknownWordPenalty0 UNTUNEABLE"} < set(lines)
    assert not cache.exists()


def test_bad_flags(ini, decode, tmp_path):
    message = decode(ini, "das", "-mp", "-inputtype", 1, "-xml-input", "constraint", "-lmbr", fails=True)
    assert all(name in message for name in ("-mp", "inputtype 1", "constraint", "-lmbr"))
    assert "-s: expected a whole number" in decode(ini, "das", "-s", 0, fails=True)
    assert "InputFeature" in decode(ini, "das", "-inputtype", 2, fails=True)
    assert "overwritten" in decode(ini, "das", "-n-best-list", tmp_path / "input", 2, fails=True)


def test_minimum_bayes_risk_prefers_the_consensus(tmp_path, decode):
    targets = [("p q r s", 0.3), ("a b c d", 0.28), ("a b c e", 0.21), ("f b c d", 0.21)]
    ini = write_model(tmp_path, table="".join(f"x ||| {text} ||| {p} 1\n" for text, p in targets))
    assert decode(ini, "x") == decode(ini, "x", "-mbr", "-mbr-scale", 1000) == "p q r s\n"
    assert decode(ini, "x", "-mbr") == "a b c d\n"


def test_markup(ini, decode):
    line = 'das <n translation="big villa||hut" prob="0.5||1e-30">haus rot</n>'
    _, words, features, score, rest = best(decode, ini, line, "-xml-input", "exclusive")
    assert (words, rest) == ("the big villa", ["0=0 1-2=1-2"])
    half = math.log(0.5) / 2
    assert features["TranslationModel0"] == pytest.approx([math.log(0.5) + half, math.log(0.25) + half], abs=1e-5)
    weights = [0.3] * 6 + [0.1, 0.5, -1, 0.2, 0.2, 0.1]
    values = [value for each in features.values() for value in each]
    assert score == pytest.approx(sum(w * v for w, v in zip(weights, values, strict=True)), abs=1e-4)
    for mode in ("inclusive", "ignore"):
        assert best(decode, ini, line, "-xml-input", mode)[2]["Distortion0"] == [-3]
    assert decode(ini, "<b> das", "-dl", 0) == "<b> the\n"


def test_a_jump_counts_the_words_of_a_marked_span(ini, decode):
    line = '<n translation="house">a b c</n> das'
    _, words, features, _, _ = best(decode, ini, line, "-xml-input", "exclusive")
    assert (words, features["Distortion0"]) == ("the house", [-7])
    assert best(decode, ini, line, "-xml-input", "exclusive", "-dl", 3)[1] == "house the"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("<n>das", "never closed"),
        ("<n>das</m>", "closes no tag"),
        ("das < haus", "opens no tag"),
        ("das <wall/> haus", "<wall> is not supported"),
        ('<n translation="a||b" prob="1">das</n>', "2 translations and 1 probabilities"),
        ('<n translation="a" prob="x">das</n>', "expected a probability"),
        ('<n translation="a" span="0-5"/> das', "must cover"),
        ('<n translation="a" span="0-1"/> <n translation="b" span="1-2"/> a b c', "overlap"),
    ],
)
def test_bad_markup_stops_at_its_line(ini, decode, line, message):
    error = decode(ini, f"das\n{line}\n", "-xml-input", "exclusive", fails=True)
    assert "input:2: " in error and message in error
    assert decode.out == "the\n"


def test_lattices(tmp_path, decode):
    ini = write_model(tmp_path, LATTICE_INI)
    line = "((('dashaus', 0.9, 2), ('das', 0.1, 1),), (('haus', 0.5, 1),), (('rot', 1e0, 1),),)"
    _, words, features, score, _ = best(decode, ini, line, "-inputtype", 2)
    assert words == "the red house"
    assert features["InputFeature0"] == pytest.approx([math.log(0.05), -3], abs=1e-5)
    assert score == pytest.approx(RED_HOUSE_SCORE + math.log(0.05), abs=1e-4)
    lines = [r"((('rot',1,2),('das',0,1)),(('haus',1,1)))", "", "()", r"((('it\'s(,)',1,1),),)"]
    assert decode(ini, "\n".join(lines), "-inputtype", 2, "-t") == "red |0-1|\n\n\nit's(,) |0-0|\n"
    assert best(decode, ini, "das")[2]["InputFeature0"] == [0, 0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("das haus", "expected a PLF"),
        ("(" * 100_000, "expected a PLF"),
        ("((('das',1,1),),)()", "expected a PLF"),
        ("((('das',__import__('os'),1),),)", "expected a PLF"),
        ("((('das',1,1),),", "closing bracket"),
        ("((('das',1,2),),)", "past the end"),
        ("((('das',1,0),),)", "jump of 1 or more"),
        ("((('das',1,1,1),),)", "needs 1 scores"),
        ("((('das',-1,1),),)", "expected a probability"),
        ("((('*EPS*',1,1),),)", "one word"),
        ("((('das',1,1),),(),)", "no path"),
        ("((('das',1,6001),)," + "()," * 6000 + ")", "too many"),
        ("(" + ("(" + "('a',1,1)," * 40 + "),") * 7 + ")", "paths of the lattice"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_lattices(tmp_path, decode, line, message):
    ini = write_model(tmp_path, LATTICE_INI, table="a a a a a a a ||| b ||| 1 1\n")
    error = decode(ini, line, "-inputtype", 2, fails=True)
    assert "input:1: " in error and message in error


def test_mangled_lines_give_arcs_or_a_cause():
    generator = random.Random(0)
    cases = [
        (parse_plf, 1, "((('a',0.5,1),('b',1,2),),(('c',1,1),),)"),
        (parse_xml, "exclusive", 'a <n translation="x||y" prob="1||0.5" span="0-1">b</n> c'),
    ]
    n_parsed = 0
    for parse, option, line in cases * 2000:
        at = generator.randrange(len(line))
        try:
            _, arcs = parse(
                line[:at] + generator.choice("()',<>/\" \\09") + line[at + generator.randrange(3) :], option
            )
        except ValueError:
            continue
        n_parsed += 1
        assert all(0 <= arc.start < arc.end <= 6 for arc in arcs)
    assert 0 < n_parsed < 4000


def entries_of(cache):
    return {path.name for path in cache.iterdir() if path.is_dir()}


def test_the_cache_serves_new_weights_and_copies(ini, decode, cache, tmp_path):
    decode(ini, "das")
    assert "compiling" in decode.err
    copy = write_model(tmp_path / "copy", INI.replace("Distortion0= 0.1", "Distortion0= 50"))
    assert decode(copy, "das haus rot") == "the house red\n"
    assert decode.err == "" and len(entries_of(cache)) == 1


@pytest.mark.parametrize(
    ("name", "old", "new"), [("table", "0.5", "0.1"), ("reordering", "0.5", "0.1"), ("lm.arpa", "0.25", "0.75")]
)
def test_the_cache_sees_a_change_that_keeps_size_and_time(ini, decode, name, old, new):
    before, file = best(decode, ini, "das")[3], ini.parent / name
    times = file.stat()
    file.write_text(file.read_text().replace(old, new))
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert best(decode, ini, "das")[3] < before - 0.1


def test_a_damaged_entry_is_compiled_again(ini, decode, cache):
    decode(ini, "das")
    next(cache.rglob("scores.npy")).write_bytes(b"cut")
    assert decode(ini, "das haus rot") == "the red house\n"


def test_the_cache_drops_what_was_used_longest_ago(decode, cache, tmp_path, monkeypatch):
    inis = [write_model(tmp_path / str(n), table=TABLE + f"x ||| y{n} ||| 1 1\n") for n in range(3)]
    decode(inis[0], "x")
    (first,) = entries_of(cache)
    monkeypatch.setenv("CSMT_CACHE_GB", str(2.5e-9 * sum(file.stat().st_size for file in (cache / first).rglob("*"))))
    decode(inis[1], "x")
    (second,) = entries_of(cache) - {first}
    for age, entry in enumerate([first, second]):
        os.utime(cache / entry, (age, age))
    (cache / "notes").mkdir()
    (cache / f".{first}.new-0").mkdir()
    decode(inis[0], "x")
    assert decode(inis[2], "x") == "y2\n"
    assert len(entries_of(cache)) == 3 and {first, "notes"} < entries_of(cache) and second not in entries_of(cache)


def test_it_works_without_a_cache_folder(ini, decode, monkeypatch):
    monkeypatch.setenv("CSMT_CACHE", str(ini))
    assert decode(ini, "das") == "the\n"
    assert "not kept" in decode.err
