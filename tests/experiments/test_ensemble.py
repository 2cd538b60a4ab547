import json
import pickle
import shutil

import pytest
import sacrebleu
from pipeline.corpus import BOOK, UNSEEN, train

import csmt

QUICK = {"classes": 0, "beam": 10, "approximations": 0}
DEV = {"dev_source": BOOK["tr"][500:], "dev_target": BOOK["en"][500:]}
LINES = [*UNSEEN["tr"], *DEV["dev_source"], ""]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("ensemble") / "model"
    train(out, size=500, preset="ensemble", **QUICK)  # too small to tune on, so every member stays
    return out


@pytest.fixture(scope="module")
def ensemble(folder):
    return csmt.Translator(folder)


def texts(translations):
    return [each.text for each in translations]


def test_it_is_the_combination_of_its_members(folder, ensemble):
    lists = {path.name: csmt.Translator(path).n_best_batch(LINES, 5) for path in (folder / "members").iterdir()}
    votes = {name: [[(each.text, each.score) for each in found] for found in own] for name, own in lists.items()}
    combined = texts(csmt.Combiner.load(folder / "combiner").combine_batch(votes))
    assert len(lists) == 4 and texts(ensemble.translate_batch(LINES)) == combined
    assert all(combined != [found[0].text for found in own] for own in lists.values())


def test_a_line_is_the_same_alone_on_threads_in_a_copy_and_from_the_command(folder, ensemble, run):
    alone = [ensemble.translate(line).text for line in LINES]
    assert alone[-1] == "" and texts(ensemble.translate_batch(LINES, threads=2)) == alone
    assert texts(pickle.loads(pickle.dumps(ensemble)).translate_batch(LINES)) == alone
    printed = run("csmt-decode", folder, "--json", "--n-best", 4, stdin="\n".join(LINES) + "\n").stdout
    rows = list(map(json.loads, printed.splitlines()))
    assert [row["text"] for row in rows] == alone and max(len(row["n_best"]) for row in rows) == 4
    for row in rows:
        scores = [each["score"] for each in row["n_best"]]
        assert scores == sorted(scores, reverse=True)
        assert all(i < len(row["source_tokens"]) and j < len(row["target_tokens"]) for i, j in row["alignment"])
    assert sum(bool(row["alignment"]) for row in rows) > len(rows) / 2


def test_tags_numbers_and_terms_survive_the_vote(folder, ensemble):
    for line in DEV["dev_source"][:20]:
        first, _, rest = line.partition(" ")
        text = ensemble.translate(f"<b>{first}</b> {rest}").text
        assert text.count("<b>") == text.count("</b>") == 1
        for token in ("4711", "%s", "{name}"):
            assert ensemble.translate(f"{first} {token} {rest}").text.count(token) == 1
    with_terms = csmt.Translator(folder, glossary={"zorbat": "Grand Blue Inn"})
    assert all("Grand Blue Inn" in each.text for each in with_terms.translate_batch(f"zorbat {line}" for line in LINES))


def test_a_line_too_long_to_vote_on_goes_to_the_first_member(ensemble):
    line = " ".join(DEV["dev_source"] * 3)
    assert ensemble.translate(line).text == next(iter(ensemble.members.values())).translate(line).text


def test_weights_are_named_by_member(folder, ensemble):
    wordy = csmt.Translator(folder, weights={f"{name}/word_penalty": -5 for name in ensemble.members})
    assert len("".join(texts(wordy.translate_batch(LINES)))) > len("".join(texts(ensemble.translate_batch(LINES))))
    with pytest.raises(csmt.CsmtError, match="named like"):
        csmt.Translator(folder, weights={"lm": 1})


def test_other_commands_describe_it_or_say_why_not(folder, run, tmp_path):
    assert "ensemble of" in run("csmt", "info", folder).stdout
    with pytest.raises(csmt.CsmtError, match="an ensemble"):
        csmt.tune(folder, ["ev"], [["house"]])
    with pytest.raises(csmt.CsmtError, match="chooses each member's --decoder"):
        train(tmp_path / "m", preset="ensemble", decoder="hiero")
    copy = shutil.copytree(folder, tmp_path / "copy")
    shutil.rmtree(next((copy / "members").iterdir()))
    with pytest.raises(csmt.CsmtError, match="damaged or missing"):
        csmt.Translator(copy)


def test_a_tuned_one_scores_on_dev_what_its_combiner_did(tmp_path):
    source, target, out = BOOK["en"][200:230], BOOK["ar"][200:230], tmp_path / "model"
    translator = train(
        out, "en", "ar", size=200, preset="ensemble", dev_source=source, dev_target=target, rounds=1, **QUICK
    )
    score = sacrebleu.corpus_bleu(texts(translator.translate_batch(source)), [target]).score
    assert score == pytest.approx(csmt.Combiner.load(out / "combiner").score)
