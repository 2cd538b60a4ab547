import json
import shutil
import subprocess
import sys

import pytest
from pipeline.corpus import BOOK, UNSEEN, write

import csmt
from csmt.model.description import MANIFEST

LANGUAGES = ["--source-lang", "tr", "--target-lang", "en"]


@pytest.fixture(scope="module")
def model(tmp_path_factory, run):
    folder = tmp_path_factory.mktemp("commands")
    source, target = (write(folder / f"train.{code}", BOOK[code]) for code in ("tr", "en"))
    assert (
        run("csmt", "train", "--source", source, "--target", target, *LANGUAGES, "--out", folder / "made").stdout == ""
    )
    return (folder / "made").rename(folder / "moved")


def test_the_demo_translates_sentences_that_it_never_saw(run):
    assert not set(UNSEEN["tr"]) & set(BOOK["tr"])
    shown = run("csmt", "demo").stdout
    assert sum(shown.count(line) for line in UNSEEN["en"]) >= 14


def test_there_is_one_line_out_for_each_line_in(model, run):
    first, last = (each.text for each in csmt.Translator(model).translate_batch(["büyük oda", "su"]))
    done = run("csmt-decode", model, "--threads", 2, stdin="\ufeffbüyük\u2028oda\r\n\n \t\nsu")
    assert (done.stdout, done.stderr) == (f"{first}\n\n\n{last}\n", "")


def test_json_and_n_best_lists_agree(model, run):
    text = "su ||| çay\n\n"
    objects = list(map(json.loads, run("csmt-decode", model, "--json", "--n-best", 3, stdin=text).stdout.splitlines()))
    expected = [(str(at), each["text"]) for at, found in enumerate(objects) for each in found["n_best"]]
    lines = run("csmt-decode", model, "--n-best", 3, stdin=text).stdout.splitlines()
    assert [tuple(line.rsplit(" ||| ", 2)[0].split(" ||| ", 1)) for line in lines] == expected
    assert len(expected) == 4 and objects[0]["score"] == objects[0]["n_best"][0]["score"]


def test_a_typed_line_is_answered_before_the_next(model):
    launch = "from csmt.cli.decode import main; main()"
    with subprocess.Popen([sys.executable, "-P", "-c", launch, model], stdin=-1, stdout=-1) as decoder:
        for word, expected in [(b"su\n", b"water"), (b"kahve\n", b"coffee")]:
            decoder.stdin.write(word)
            decoder.stdin.flush()
            assert expected in decoder.stdout.readline().lower()


@pytest.mark.parametrize(
    ("line", "cause"), [(b"kap\xfd", "not UTF-8"), (b"su " * 100_001, "the limit is 100,000")], ids=["bytes", "length"]
)
def test_a_bad_line_is_named_after_those_before_it_are_answered(model, run, line, cause):
    done = run("csmt-decode", model, stdin=b"su\n" + line + b"\nsu\n", fails=True)
    assert done.stdout.count("\n") == done.stderr.count("\n") == 1
    assert done.stderr.startswith("<stdin>:2: ") and cause in done.stderr


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"ev\nsu\nsu\n", "t.en:3: line missing"),
        (b"", "t.tr:1: no sentences"),
        ("ev\nsu\n".encode("utf-16"), "t.tr:1: not UTF-8"),
    ],
)
def test_bad_training_files_leave_nothing_behind(tmp_path, run, source, message):
    (tmp_path / "t.tr").write_bytes(source)
    write(tmp_path / "t.en", ["house", "water"])
    done = run(
        "csmt", "train", "--source", "t.tr", "--target", "t.en", *LANGUAGES, "--out", "m", cwd=tmp_path, fails=True
    )
    assert done.stderr.startswith(message) and done.stderr.count("\n") == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["t.en", "t.tr"]


def test_info_and_tune(model, run, tmp_path):
    copy = shutil.copytree(model, tmp_path / "copy")
    assert "none by csmt" in run("csmt", "info", copy).stdout
    source, reference = (write(tmp_path / code, UNSEEN[code]) for code in ("tr", "en"))
    run("csmt", "tune", copy, "--source", source, "--reference", reference, "--metric", "chrf", "--rounds", 1)
    facts = run("csmt", "info", copy).stdout
    assert "tr to en" in facts and "on 12 sentences" in facts


def test_segment_agrees_with_the_model(model, run):
    text = "Yapamayacaksan Ankara'ya zorbatlardan.\n\n"
    trained = run("csmt", "segment", "--lang", "tr", "--train", model.parent / "train.tr", stdin=text).stdout
    assert trained == run("csmt", "segment", "--model", model, stdin=text).stdout
    assert trained == "yap +a +ma +yacak +sa +n ankara +ya zorbat +lar +dan .\n\n"
    assert run("csmt", "segment", "--model", model, "--tags", stdin="evler").stdout == "ev +Pl\n"


def test_damage_to_any_file_is_named(model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "copy")
    for path in sorted(path for path in copy.rglob("*") if path.is_file()):
        whole = path.read_bytes()
        for damaged in (whole[: len(whole) // 2], whole[:-3] + bytes([whole[-3] ^ 0x55]) + whole[-2:]):
            path.write_bytes(damaged)
            with pytest.raises(csmt.CsmtError, match=path.name):
                csmt.Translator(copy)
        path.write_bytes(whole)


@pytest.mark.parametrize(
    "change",
    [
        {"format": 99},
        {"beam": "wide"},
        {"distortion_limit": -2},
        {"weights": {}},
        {"table_features": ["phrase"]},
        {"language_models": [{"name": "absent"}]},
        {"language_models": [{"name": "lm"}] * 9},
        {"reordering": "sideways"},
        {"decoder": "neural"},
        {"text": {"segmenters": []}},
        {"text": None},
    ],
    ids=str,
)
def test_a_wrongly_edited_manifest_is_named(model, tmp_path, change):
    manifest = shutil.copytree(model, tmp_path / "copy") / MANIFEST
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | change))
    with pytest.raises(csmt.CsmtError, match=MANIFEST):
        csmt.Translator(manifest.parent).translate("su")
