import multiprocessing
import os
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pipeline.corpus import BOOK, UNSEEN, train, write

import csmt

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(scope="module")
def translator(tmp_path_factory):
    return train(tmp_path_factory.mktemp("api") / "model")


@pytest.mark.parametrize(
    ("source", "target", "lines"),
    [("tr", "en", [*UNSEEN["tr"][:6], "Zorbat"]), ("en", "tr", ["We went to the beach."])],
)
def test_scoring_the_decoders_own_choice_finds_it_again(tmp_path, source, target, lines):
    translator = train(tmp_path, source, target)
    for line in lines:
        best = translator.translate(line)
        assert translator.score(line, best.text).score == pytest.approx(best.score, abs=1e-3)
        assert translator.score(line, best.text + " Xyzzy") is None


def test_options_are_those_of_the_table(translator):
    assert translator.options("Kahve")[0].text == "coffee"
    assert translator.options("kahve")[0].features["phrase"] < 0
    assert translator.options("kahve zorbat") == translator.options("") == []


def test_a_translator_from_phrases_follows_its_language_model():
    phrases = {"la": {"the": 1}, "casa": {"house": 0.4, "home": 0.6}, "verde": {"green": 1}}
    assert csmt.Translator.from_phrases(phrases).translate("la casa verde").text == "the home green"
    lm = csmt.LanguageModel.estimate(["the green house"] * 3 + ["go home"], order=3)
    assert csmt.Translator.from_phrases(phrases, lm).translate("la casa verde").text == "the green house"
    with pytest.raises(csmt.CsmtError, match="must be above 0"):
        csmt.Translator.from_phrases({"la": {"the": 0}})


def test_threads_share_a_translator(translator):
    expected = [each.text for each in translator.translate_batch(BOOK["tr"])]
    with ThreadPoolExecutor(8) as pool:
        assert [each.text for each in pool.map(translator.translate, BOOK["tr"])] == expected


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_workers_get_the_same_settings(translator, method):
    special = csmt.Translator(translator.model.folder, weights={"lm": 0.5}, glossary={"otel": "inn"})
    with multiprocessing.get_context(method).Pool(1) as pool:
        found = pool.apply(special.translate_batch, [UNSEEN["tr"]])
    assert [each.to_json() for each in found] == [each.to_json() for each in special.translate_batch(UNSEEN["tr"])]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_an_interrupt_ends_a_search_that_would_take_hours(translator):
    wide = csmt.Translator(translator.model, beam=100_000)
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        wide.translate("bir oda için çok su " * 10_000)
    assert wide.translate("su").text == "Water"


def test_importing_is_silent_and_leaves_logging_alone():
    code = "import csmt, logging; [getattr(csmt, name) for name in csmt.__all__]; assert not logging.root.handlers"
    done = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_the_examples_of_the_manual_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for code in ("tr", "en"):
        write(tmp_path / f"train.{code}", BOOK[code])
        write(tmp_path / f"dev.{code}", UNSEEN[code])
    examples = re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text(encoding="utf-8"), re.DOTALL)
    assert len(examples) >= 5
    exec("\n".join(examples), {})
