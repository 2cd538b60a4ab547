import json
import pickle
import random

import pytest
import sacrebleu
from pipeline.corpus import BOOK, UNSEEN, files_of, train, write

import csmt
from csmt.pipeline import estimating


def chrf(translator, source, target, book=UNSEEN):
    return sacrebleu.corpus_chrf([each.text for each in translator.translate_batch(book[source])], [book[target]]).score


@pytest.mark.parametrize(
    ("source", "target", "settings"),
    [
        ("tr", "en", {}),
        ("ar", "en", {}),
        ("en", "tr", {}),
        ("en", "ar", {"target_segmenter": "fst"}),
        ("tr", "en", {"preset": "moses", "casing": "recase"}),
        ("tr", "en", {"segmenter": "analyzer", "policy": "learned", "reordering": "hierarchical"}),
        ("tr", "en", {"segmenter": "none+morfessor", "target_segmenter": "morfessor", "reordering": "none"}),
        ("ar", "en", {"segmenter": "fst+tok+clitics", "classes": 20, "bilingual_order": 3, "monolingual": BOOK["en"]}),
        ("tr", "en", {"preset": "moses", "lm_order": 1}),
        ("tr", "en", {"preset": "moses", "lm_order": 12}),
    ],
)
def test_unseen_sentences_translate_and_features_make_the_score(tmp_path, source, target, settings):
    translator = train(tmp_path / "model", source, target, **settings)
    assert chrf(translator, source, target) > 55
    for listed in translator.n_best_batch([*UNSEEN[source], "Zorbat " + UNSEEN[source][0], ""], 5):
        for each in listed:
            total = sum(translator.weights[name] * value for name, value in each.features.items())
            assert each.score == pytest.approx(total, abs=1e-3)
            assert all(s < len(each.source_tokens) and t < len(each.target_tokens) for s, t in each.alignment)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_details_name_the_right_words(tmp_path):
    translation = train(tmp_path, preset="moses").translate("Bugün hava çok soğuk.")
    linked = {(translation.source_tokens[s], translation.target_tokens[t]) for s, t in translation.alignment}
    assert linked >= {("Bugün", "today"), ("hava", "weather"), ("çok", "very"), ("soğuk", "cold")}
    assert pickle.loads(pickle.dumps(translation)).to_json() == translation.to_json()


@pytest.mark.parametrize(("metric", "optimizer"), [("bleu", "mira"), ("chrf", "mert")])
def test_tuning_reports_the_true_score_and_repeats_from_its_seed(tmp_path, metric, optimizer):
    dev = {code: lines[450:] for code, lines in BOOK.items()}
    references = [dev["en"], [line.replace("I am", "I'm") for line in dev["en"]]]
    settings = {"metric": metric, "optimizer": optimizer, "rounds": 2, "seed": 5}
    tuned = train(tmp_path / "a", size=450, preset="moses", dev_source=dev["tr"], dev_target=references, **settings)
    untuned = train(tmp_path / "b", size=450, preset="moses")
    score = csmt.tune(tmp_path / "b", dev["tr"], references, threads=2, **settings)
    assert csmt.Translator(tmp_path / "b").weights == tuned.weights != untuned.weights
    measure = getattr(sacrebleu, f"corpus_{metric}")
    scores = [
        measure([best.text for best, *_ in t.n_best_batch(dev["tr"], 100)], references).score for t in (untuned, tuned)
    ]
    assert scores[0] < scores[1] == pytest.approx(score, abs=0.01)


def test_held_out_pairs_tune_the_model_and_are_still_learned(tmp_path):
    rng = random.Random(0)
    numbers = [[rng.randrange(30) for _ in range(3)] + [100 + line] for line in range(1100)]
    source, target = ([" ".join(f"{side}{n}" for n in row) for row in numbers] for side in "st")
    csmt.train(source=source, target=target, source_lang="xx", target_lang="yy", out=tmp_path, rounds=1, classes=0)
    assert json.loads((tmp_path / "model.json").read_text())["about"]["tuning"]["sentences"] == 110
    assert [each.text for each in csmt.Translator(tmp_path).translate_batch(source)] == target


def test_threads_and_memory_change_no_translation(tmp_path):
    one = train(tmp_path / "a")
    csmt.train(
        source=BOOK["tr"],
        target=BOOK["en"],
        source_lang="tr",
        target_lang="en",
        out=tmp_path / "b",
        threads=3,
        memory=1 << 30,
    )
    assert one.model.description == csmt.Translator(tmp_path / "b").model.description
    assert files_of(tmp_path / "a") == files_of(tmp_path / "b")
    with pytest.raises(csmt.CsmtError, match="--memory must be at least"):
        train(tmp_path / "c", memory=1 << 20)


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_run_leaves_the_earlier_model_whole(tmp_path, monkeypatch, fault):
    train(tmp_path / "model", size=100, preset="moses")
    earlier = files_of(tmp_path / "model")

    def fail(*_, **__):
        raise fault

    monkeypatch.setattr(estimating, "estimate", fail)
    with pytest.raises(type(fault)):
        train(tmp_path / "model", preset="moses")
    assert files_of(tmp_path / "model") == earlier


def test_an_interrupted_run_resumes(tmp_path, monkeypatch, capsys):
    def stop(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(estimating, "estimate", stop)
        train(tmp_path / "model", preset="moses", verbose=True)
    assert "aligning" in capsys.readouterr().err
    train(tmp_path / "model", preset="moses", verbose=True)
    report = capsys.readouterr().err
    assert "resuming" in report and "aligning" not in report
    train(tmp_path / "fresh", preset="moses")
    assert files_of(tmp_path / "model") == files_of(tmp_path / "fresh")


def test_a_folder_of_other_files_is_never_replaced(tmp_path):
    notes = write(tmp_path / "notes.txt", ["mine"])
    with pytest.raises(csmt.CsmtError, match="not written by this command"):
        train(tmp_path, size=20)
    assert notes.read_text() == "mine\n"


def test_given_links_and_tokens_are_used(tmp_path):
    links = write(tmp_path / "links", ["0-1 1-0", "", "0-0"])
    csmt.train(
        source=["A. b", "", "c"],
        target=["X y,", "w", "z"],
        source_lang="xx",
        target_lang="yy",
        out=tmp_path / "m",
        alignments=links,
    )
    assert [each.text for each in csmt.Translator(tmp_path / "m").translate_batch(["A.", "b", "c"])] == ["y,", "X", "z"]


def test_a_given_language_model_decides(tmp_path):
    for word in ("house", "home"):
        with open(tmp_path / "lm.arpa", "wb") as file:
            csmt.LanguageModel.estimate([f"the {word}"] * 3, order=2).write_arpa(file)
        out, target = tmp_path / word, ["the house", "the home"]
        csmt.train(
            source=["la casa"] * 2,
            target=target,
            source_lang="es",
            target_lang="en",
            out=out,
            lm=tmp_path / "lm.arpa",
            classes=0,
        )
        assert csmt.Translator(out).translate("la casa").text == f"the {word}"


def test_the_longest_references_are_trained_on(tmp_path):
    references = [["home"], ["dwelling"], ["house"]]
    for n, expected in [(None, {"home", "dwelling", "house"}), (2, {"dwelling", "house"})]:
        csmt.train(
            source=["ev"], target=references, source_lang="xx", target_lang="en", out=tmp_path, longest_references=n
        )
        assert {each.text for each in csmt.Translator(tmp_path).n_best("ev", 9)} == expected


def test_character_models_learn_spelling(tmp_path):
    def respell(text):
        return text.replace("ş", "sh").replace("ç", "ch").replace("ı", "i")

    source = BOOK["tr"][:200]
    csmt.train(
        source=source, target=list(map(respell, source)), source_lang="tr", target_lang="tr", out=tmp_path, unit="char"
    )
    line = "çalışmış bir kuş"
    assert csmt.Translator(tmp_path).translate(line).text == respell(line)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lm_order": 0}, "--lm-order must be from 1 to"),
        ({"lm_ordr": 3}, "did you mean 'lm_order'"),
        ({"segmenter": "nope"}, "unknown segmenter 'nope'"),
        ({"segmenter": "fst"}, "Arabic"),
        ({"dev_source": ["ev"]}, "go together"),
        ({"dev_source": ["ev", "su"], "dev_target": ["house"]}, "<reference>:2: line missing"),
        ({"lm": "absent.arpa"}, "absent.arpa: no such file"),
    ],
)
def test_bad_settings_are_refused_before_any_work(tmp_path, settings, message):
    with pytest.raises(csmt.CsmtError, match=message):
        train(tmp_path / "model", **settings)
    assert not list(tmp_path.iterdir())


def test_a_model_is_replaced_only_if_it_holds_nothing_else(tmp_path):
    for _ in range(2):
        train(tmp_path, "ar", size=20)
    write(tmp_path / "lm" / "mine.arpa", ["mine"])
    with pytest.raises(csmt.CsmtError, match=r"mine\.arpa: would be lost"):
        train(tmp_path, "ar", size=20)


def test_an_open_model_outlives_its_folder_and_does_not_write_over_the_next(tmp_path):
    first = train(tmp_path, size=100)
    expected = csmt.Translator(tmp_path).translate("otellerinizdeki zorbatlar").text
    train(tmp_path, size=30)
    assert first.translate("otellerinizdeki zorbatlar").text == expected
    with pytest.raises(csmt.CsmtError, match="replaced or updated meanwhile"):
        first.model.redescribe(first.model.description)


def test_held_out_references_do_not_leak_through_other_target_text(tmp_path):
    rng = random.Random(0)
    source, target = ([" ".join(f"{side}{rng.randrange(9)}" for _ in range(6)) for _ in range(1100)] for side in "st")
    with open(tmp_path / "lm.arpa", "wb") as file:
        csmt.LanguageModel.estimate(target, order=6).write_arpa(file)
    settings = {"source_lang": "xx", "target_lang": "yy", "preset": "moses", "rounds": 1, "distortion_limit": 0}
    histories = []
    for name, more in {"a": {"monolingual": target}, "c": {}, "d": {"lm": tmp_path / "lm.arpa"}}.items():
        csmt.train(source=source, target=target, out=tmp_path / name, **settings, **more)
        histories.append(csmt.Translator(tmp_path / name).model.description.about["tuning"]["history"])
    assert histories[1] == histories[2]
    assert max(histories[0]) < 10  # the targets are random, so only a leak could score
