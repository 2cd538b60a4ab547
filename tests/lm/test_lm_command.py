import gzip
import json
from pathlib import Path

import kenlm
import pytest
from lm.lm_cases import entries_of, sentences

from csmt.errors import CsmtError
from csmt.lm.language_model import LanguageModel

TRAIN = [" ".join(words) for words in sentences(1)]
TEST = [" ".join(words) for words in sentences(2, 50, 90)]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train").write_text("\n".join(TRAIN) + "\n")
    (tmp_path / "test").write_text("\n".join(TEST) + "\n")
    (tmp_path / "empty").touch()
    return tmp_path


def test_perplexity_is_kenlms(run, folder):
    (folder / "arpa").write_text(run("csmt", "lm", "--order", 3, "--prune", 2, 2, 3, "train").stdout)
    oracle = kenlm.Model("arpa")
    scores = [score for line in TEST for score in oracle.full_scores(line)]
    known = [log_prob for log_prob, _, is_unknown in scores if not is_unknown]
    expected = {
        "perplexity": 10 ** -(sum(score[0] for score in scores) / len(scores)),
        "perplexity_of_known": 10 ** -(sum(known) / len(known)),
        "n_tokens": len(scores),
        "n_unknown": len(scores) - len(known),
    }
    for model in (["--model", "arpa"], ["--order", 3, "--prune", "2,2,3", "train"]):
        found = json.loads(run("csmt", "lm", *model, "--perplexity", "test", "--json").stdout)
        assert found == pytest.approx(expected, rel=1e-5)
    assert LanguageModel.load("arpa").score(TEST[0]) == pytest.approx(oracle.score(TEST[0]), abs=1e-4)


def test_awkward_text_gives_the_same_model(run, folder):
    clean = run("csmt", "lm", stdin="the <s> tag\n5 kilo\n")
    assert clean.stderr.count("\n") == 1
    assert ("<s>", "the", "\\<s>", "tag") in entries_of(clean.stdout)
    (folder / "a.gz").write_bytes(gzip.compress("\ufeffthe\u2028<s>\rtag\r\n".encode()))
    assert run("csmt", "lm", "a.gz", "-", stdin="5\u00a0kilo").stdout == clean.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--order 0 train", "--order must be from 1 to 32"),
        ("--prune 1 0 train", "--prune takes counts that never decrease"),
        ("train empty", "empty:1: no sentences"),
        ("train --perplexity empty", "empty:1: no sentences"),
        ("--model train --perplexity test", "train:1: not an ARPA file"),
        ("--model train test", "--model takes no training text"),
    ],
)
def test_errors(run, folder, arguments, message):
    done = run("csmt", "lm", *arguments.split(), fails=True)
    assert done.stderr.startswith(message)
    assert not done.stdout


def test_python_class_takes_lines():
    model = LanguageModel.estimate(TRAIN, order=2)
    assert model.order == 2
    result = model.perplexity(iter(TEST))
    assert result.perplexity == pytest.approx(10 ** -(sum(map(model.score, TEST)) / result.n_tokens))
    with pytest.raises(CsmtError, match="no sentences"):
        model.perplexity([])


def test_kenlm_binary_whole_and_cut_off(run, folder):
    binary = Path(__file__).with_name("tiny.kenlm")  # KenLM's build_binary made it from the model estimated here
    estimated = LanguageModel.estimate(["the <s> tag", "the tag is short"], order=3)
    text = ["the <s> is new", "", "the tag"]
    assert vars(LanguageModel.load(binary).perplexity(text)) == pytest.approx(vars(estimated.perplexity(text)))
    (folder / "cut").write_bytes(binary.read_bytes()[:300])
    done = run("csmt", "lm", "--model", "cut", "--perplexity", "test", fails=True)
    assert done.stderr.startswith("cut: kenlm cannot load")
    assert done.stderr.count("\n") == 1
