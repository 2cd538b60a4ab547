import os
import re
import subprocess
import sys

import pytest
from alignment.aligned_corpus import error_rate, invent_corpus

SOURCE, TARGET, TRUTH = invent_corpus(300)
ODD = "çay | a|b <s> [X,1] &#124; \u0640"
PAIRS = [f"{source} ||| {target}" for source, target in zip(SOURCE, TARGET, strict=True)]


def write(path, lines):
    path.write_bytes("".join(line + "\n" for line in lines).encode())
    return path


def parse(output):
    return [[tuple(map(int, link.split("-"))) for link in line.split()] for line in output.split("\n")[:-1]]


@pytest.fixture(scope="module")
def trained(run, tmp_path_factory):
    """A folder with the corpus, its aligner and its dictionary, and the finished command."""
    folder = tmp_path_factory.mktemp("align")
    write(folder / "source", [*SOURCE, "", ODD])
    write(folder / "target", [*TARGET, "door", ODD])
    write(folder / "gold", [" ".join(f"{i + 1}-{j + 1}" for i, j in links) for links in TRUTH])
    options = "--source source --target target --save kept --dictionary words.tsv --gold gold --gold-base 1"
    return folder, run("csmt", "align", *options.split(), cwd=folder)


def test_links_error_rate_and_dictionary(trained):
    folder, done = trained
    links = parse(done.stdout)
    assert links[300:] == [[], [(at, at) for at in range(7)]]
    assert error_rate(links[:300], TRUTH) < 0.05
    assert f"AER {100 * error_rate(links[:300], TRUTH):.2f}," in done.stderr
    assert re.search(r"^a\|b\ta\|b\t[\d.]+\t[\d.]+\t[\d.]+$", (folder / "words.tsv").read_text("utf-8"), re.M)


def test_one_untidy_file_gives_the_same_links(run, trained):
    lines = [*PAIRS, "||| door", f"{ODD} ||| {ODD}"]
    spaces = ["\u00a0", "\u2028", "\r", "\u0085", " \u202f ", "\t"]
    text = "\ufeff" + "\r\n".join(line.replace(" ", spaces[row % 6]) for row, line in enumerate(lines))
    environment = {**os.environ, "PYTHONHASHSEED": "7"}
    assert run("csmt", "align", "--pairs", "-", "--threads", 3, stdin=text, env=environment).stdout == trained[1].stdout


def test_a_loaded_aligner_answers_each_line_at_once(trained):
    folder, done = trained
    command = [sys.executable, "-m", "csmt", "align", "--load", folder / "kept", "--pairs", "-", "--probabilities"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for row in (5, 2):
            print(PAIRS[row], file=process.stdin, flush=True)
            links, n_links = re.subn(r":[01]\.\d{3}", "", process.stdout.readline())
            assert n_links and links == done.stdout.splitlines(keepends=True)[row]


def test_triple_bars_are_words_in_two_files(run, tmp_path):
    source, target = write(tmp_path / "s", ["evet ||| hayır"]), write(tmp_path / "t", ["yes ||| no"])
    assert (1, 1) in parse(run("csmt", "align", "--source", source, "--target", target).stdout)[0]


def test_links_made_elsewhere(run, tmp_path):
    forward, reverse = write(tmp_path / "f", ["0-0 0-1 3-3 0-5", ""]), write(tmp_path / "r", ["0-0 1-2", ""])
    done = run("csmt", "align", "--forward", forward, "--reverse", reverse, "--gold", "-", stdin="0-0 0p1 1-2 2-2")
    assert done.stdout == "0-0 0-1 1-2 3-3\n\n"
    assert done.stderr == "AER 28.57, precision 75.00, recall 66.67 on 1 pairs\n"


@pytest.mark.parametrize(
    ("options", "stdin", "message"),
    [
        ("--pairs -", "a ||| x\nev||| house\n", "<stdin>:2: expected one ' ||| ' separator, found 0"),
        ("--pairs - --load kept", "a ||| b ||| c\n", "<stdin>:1: expected one ' ||| ' separator, found 2"),
        ("--pairs -", "", "<stdin>:1: no sentences"),
        ("--pairs -", b"a ||| x\nkap\xfd ||| y\n", "<stdin>:2: not UTF-8"),
        ("--pairs -", "a ||| x\n" + "ev " * 5000 + "||| y\n", "<stdin>:2: 5000 tokens, but the limit is 2000"),
        ("--source source --target -", "a\nb\n", "<stdin>:3: line missing (source has 302 lines, <stdin> has 2)"),
        ("--source source --target target --gold gold", "", "counting from 0"),
        ("--source source", "", "--source and --target must be given together"),
        ("--load kept", "", "name the text"),
        ("--forward gold --reverse gold --probabilities", "", "--forward cannot be used with --probabilities"),
        ("--forward gold --reverse gold --symmetrization posterior", "", "--symmetrization must be one of"),
        ("--pairs - --save .", "a ||| x\n", "was not written by this command"),
        ("--pairs - --dictionary no/words.tsv", "a ||| x\n", "--dictionary needs"),
        ("--pairs - --load .", "a ||| x\n", "aligner.json is missing"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_input(run, trained, options, stdin, message):
    done = run("csmt", "align", *options.split(), stdin=stdin, cwd=trained[0], fails=True)
    assert message in done.stderr and done.stderr.count("\n") == 1 and not done.stdout


def test_a_damaged_aligner_is_refused(run, tmp_path):
    run("csmt", "align", "--pairs", "-", "--save", tmp_path, stdin=PAIRS[0])
    file = tmp_path / "lexicon0" / "pairs.npy"
    file.write_bytes(file.read_bytes()[:-4])
    assert "pairs.npy: damaged" in run("csmt", "align", "--pairs", "-", "--load", tmp_path, fails=True).stderr
