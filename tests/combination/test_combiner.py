import json

import numpy as np
import pytest
import sacrebleu
from combination.noisy_systems import spoil, systems, truth

from csmt import Combiner, CsmtError
from csmt.combination.trust import likeness, trust_by_score

DEV, TEST = truth(0, 80), truth(1, 60)
RATES = [0.15, 0.2, 0.2, 0.25, 0.6]


def bleu(lines, reference=TEST):
    return sacrebleu.corpus_bleu(lines, [reference]).score


def texts(combiner, outputs, **settings):
    return [combination.text for combination in combiner.combine_batch(outputs, **settings)]


@pytest.fixture(scope="module")
def tuned():
    return Combiner.fit(systems(DEV, RATES), [DEV], threads=1)


@pytest.fixture(scope="module")
def plain():
    return Combiner.fit(systems(DEV, [0.2] * 3), threads=1)


def test_networks_beat_mbr_which_beats_the_best_system(tuned):
    outputs = systems(TEST, RATES)
    untuned = Combiner.fit(outputs)
    best, chosen = max(map(bleu, outputs.values())), texts(untuned, outputs, method="mbr")
    assert all(line in row for line, *row in zip(chosen, *outputs.values(), strict=True))
    assert best < bleu(chosen) < bleu(texts(untuned, outputs)) - 3
    assert bleu(texts(tuned, outputs)) > max(bleu(chosen) + 3, 90)
    assert tuned.score == pytest.approx(bleu(texts(tuned, systems(DEV, RATES)), DEV))


def test_a_saved_combiner_gives_each_line_alone_what_it_gave_the_batch(tuned, tmp_path):
    outputs = systems(TEST, RATES)
    Combiner.fit(systems(DEV, RATES), [DEV], threads=3).save(tmp_path / "c")
    loaded = Combiner.load(tmp_path / "c")
    alone = [loaded.combine(row) for row in reversed(list(zip(*outputs.values(), strict=True)))]
    assert alone[::-1] == list(tuned.combine_batch(dict(reversed(outputs.items())), threads=2))
    next((tmp_path / "c").rglob("*.npy")).write_bytes(b"")
    with pytest.raises(CsmtError, match="damaged"):
        Combiner.load(tmp_path / "c")


def with_clones(lines, rate):
    """A good system, outvoted by three that share their errors."""
    bad = spoil(lines, 1, 0.5)
    return {"good": spoil(lines, 0, rate), **{f"clone{n}": spoil(bad, 2 + n, 0.05) for n in range(3)}}


@pytest.mark.parametrize("select", [False, True])
def test_a_system_far_ahead_is_not_dragged_down(select):
    dev, test = with_clones(DEV, 0.05), with_clones(TEST, 0.05)
    combiner = Combiner.fit(dev, [DEV], select=select)
    assert bleu(texts(combiner, dev), DEV) >= bleu(dev["good"], DEV)
    assert bleu(texts(combiner, test)) > bleu(test["good"]) - 1


def test_an_unbeatable_system_is_used_alone_and_others_stand_in_when_it_abstains(tmp_path):
    Combiner.fit(with_clones(DEV, 0), [DEV], metric="chrf").save(tmp_path / "c")
    combiner = Combiner.load(tmp_path / "c")
    assert combiner.selected == ["good"]
    assert combiner.combine(["odd  one", "b", "b", "b"]).text == "odd  one"
    assert combiner.combine(["", "a b", "c d", "c d"]).text == "c d"


def test_references_teach_whose_capitals_to_follow():
    def outputs(lines):
        cased = systems(lines, [0.2] * 4)
        return {name: rows if name == "s0" else [row.lower() for row in rows] for name, rows in cased.items()}

    assert all(line[0].isupper() for line in texts(Combiner.fit(outputs(DEV), [DEV]), outputs(TEST)))


@pytest.mark.parametrize("n_added", [1, 3, 8])
def test_untuned_majorities_win_on_insertions_and_deletions(plain, n_added):
    short = "they all went home before dark"
    long = short + "".join(f" extra{n}" for n in range(n_added))
    for majority, minority in ((short, long), (long, short)):
        assert plain.combine([f"and {minority}", f"and {majority}", f"but {majority}"]).text == f"and {majority}"


def test_near_copies_share_one_vote():
    a, b, c = systems(DEV, [0.3] * 3).values()
    first, second, *copies = trust_by_score(np.full(5, 30), likeness([a, b, c, c, [*c[:-5], *[""] * 5]]))
    assert [second, sum(copies)] == pytest.approx([first, first], rel=0.1)


def test_words_name_their_voters_and_keep_case_and_spacing(plain):
    result = plain.combine(
        ['He saw "Mr X" (twice), sadly.', 'he met "Mr X" (twice) , today.', 'He met " mr X " (once), today.']
    )
    assert result.text == 'He met "Mr X" (twice), today.'
    voters = {word.text: word.systems for word in result.words}
    assert (voters["met"], voters["twice"], voters["Mr"]) == (["s1", "s2"], ["s0", "s1"], ["s0", "s1", "s2"])


@pytest.mark.parametrize(
    "line", ["“Stop,” she said (twice); it's $3.50, isn't it?", " two  spaces ", "ev " * 5000, "x" * 10_000]
)
def test_identical_lines_and_lone_answers_come_back_exactly(plain, line):
    assert plain.combine([line] * 3).text == plain.combine(["", line, " \t"]).text == line
    assert texts(Combiner.fit([[line, ""]]), [[line, ""]]) == [line, ""]


@pytest.mark.parametrize("middle", ["yes ||| no", "<s> tag </s> <unk>", "&#124; &amp; @@ +ler", "[X,1] |", "\u0640"])
def test_markers_are_ordinary_words(plain, middle):
    lines = [f"one two {middle} three x", f"y two {middle} three four", f"one z {middle} three four"]
    assert plain.combine(lines).text == f"one two {middle} three four"


def test_odd_white_space_is_a_space(plain):
    for line in ["5\u00a0kilo", "5 \u00a0 kilo", "5\u2028kilo", "5\rkilo\r"]:
        assert plain.combine([line, line, "5 kilo"]).text == "5 kilo"


@pytest.mark.parametrize("outputs", [[[], []], [["", " "], ["", ""]], [["a", ""], ["", "b"]]])
def test_nothing_to_align(outputs):
    assert texts(Combiner.fit(outputs), outputs) == [(a + b).strip() for a, b in zip(*outputs, strict=True)]


def test_tuning_survives_blank_lines():
    outputs = [["a b c d", "", "e f", "g"], ["a b c x", "", "", "h"]]
    assert len(texts(Combiner.fit(outputs, [["a b c d", "k", "e f", ""]]), outputs)) == 4


def test_runners_up_vote_by_their_scores(plain):
    def result(score):
        return plain.combine(
            [[(f"we saw a {word} there", 0), ("we saw a dog there", score)] for word in ("cat", "cow", "hen")]
        )

    assert result(-0.1).text == "we saw a dog there"
    assert "dog" not in result(-9).text
    assert plain.combine([[(f"a {k} b {n}", -n) for n in range(900)] for k in range(3)]).text.endswith("b 0")


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ({"s0": ["a"], "s1": ["a"], "other": ["a"]}, "other: not a system.*s2: missing"),
        ({"s0": ["a", "b"], "s1": ["a"], "s2": ["a", "b"]}, "s1:2: line missing .s0 has 2"),
        ({"s0": ["a"], "s1": ["ev " * 5000], "s2": ["a"]}, "s1:1: 5000 tokens"),
        ({"s0": ["a"], "s1": [[("a", float("nan"))]], "s2": ["a"]}, "s1:1: .* finite score"),
        ({"s0": ["a"], "s1": [None], "s2": ["a"]}, "s1:1: expected a string"),
        ([["a"]] * 65, "1 to 64 systems"),
    ],
)
def test_bad_input_is_refused(plain, outputs, message):
    with pytest.raises(CsmtError, match=message):
        texts(plain, outputs)


def test_n_best_files(tmp_path):
    path = tmp_path / "a.nbest"
    path.write_text("0 ||| yes ||| no ||| lm= -1 ||| -2\n0 ||| worse ||| lm= -3 ||| -4\n2 ||| last ||| ||| 0\n")
    assert texts(Combiner.fit([path]), [path]) == ["yes ||| no", "", "last"]
    for text, message in [("0 ||| a", "1: expected"), ("1 ||| a ||| ||| 0\n0 ||| a ||| ||| 0", "2: .* out of order")]:
        path.write_text(text)
        with pytest.raises(CsmtError, match=f"a.nbest:{message}"):
            Combiner.fit([path])


def test_command(run, tmp_path):
    for folder, lines in (("dev", DEV), ("test", TEST)):
        (tmp_path / folder).mkdir()
        (tmp_path / f"{folder}.ref").write_text("\n".join(lines))
        for name, rows in systems(lines, [0.3] * 2).items():
            (tmp_path / folder / name).write_text("\r\n".join(rows))
    files, tuning = ["test/s0", "test/s1"], ["--tune", "dev", "--tune-reference", "dev.ref"]
    lines = run("csmt", "combine", *files, *tuning, "--lm", "dev.ref", "--save", "c", cwd=tmp_path).stdout.splitlines()
    again = run("csmt", "combine", *files[::-1], "--load", "c", "--json", cwd=tmp_path).stdout.splitlines()
    assert [json.loads(line)["text"] for line in again] == lines
    assert json.loads(again[0])["words"][-1] == {"text": ".", "systems": ["s0", "s1"]}
    # Two systems cannot outvote each other, so this takes the saved language model, which knows the answers.
    loaded = Combiner.load(tmp_path / "c")
    assert bleu(texts(loaded, [tmp_path / "dev/s0", tmp_path / "dev/s1"]), DEV) > bleu(spoil(DEV, 0, 0.3), DEV) + 10
    (tmp_path / "dev/s1").rename(tmp_path / "dev/s9")
    error = run("csmt", "combine", *files, *tuning, cwd=tmp_path, fails=True).stderr
    assert error == "test/s1: no file of the same name in dev (it also holds s9)\n"
