import random

import numpy as np
import pytest
from decoding.random_models import SOURCE, make_model

from csmt import CsmtError, Translator
from csmt.decoding.lattice import NOT_OWN, Lattices, arc_type
from csmt.decoding.phrase import PhraseDecoder

WIDE = 100_000
NEAR = 50  # even a wide beam drops derivations that copy a word needlessly


def best_by_text(derivations):
    best = {}
    for text, score in derivations:
        best[text] = max(score, best.get(text, score))
    return best


@pytest.mark.parametrize("seed", range(30))
def test_a_wide_beam_equals_exhaustive_search(tmp_path, seed):
    model, rng = make_model(tmp_path, seed), random.Random(seed)
    translator = Translator(tmp_path, beam=WIDE)
    for _ in range(4):
        words = model.sentence(rng)
        best = best_by_text(model.derivations([(at, at + 1, word, 0) for at, word in enumerate(words)]))
        assert translator.translate(" ".join(words)).score == pytest.approx(max(best.values()), abs=1e-3)
        listed = translator.n_best(" ".join(words), 20)
        near = [score for score in sorted(best.values(), reverse=True)[:20] if score > listed[0].score - NEAR]
        assert [each.score for each in listed[: len(near)]] == pytest.approx(near, abs=1e-3)
        assert [each.score for each in listed] == pytest.approx([best[each.text] for each in listed], abs=1e-3)
        assert len({each.text for each in listed}) == len(listed)


@pytest.mark.parametrize("seed", range(20))
def test_lattices_equal_exhaustive_search(tmp_path, seed):
    model, rng = make_model(tmp_path, seed), random.Random(seed)
    opened = Translator(tmp_path).model
    known = [word for word in SOURCE if (word,) in model.table]
    spans = [(at, at + 1) for at in range(4)] + [(at, rng.randint(at + 1, 4)) for at in rng.choices(range(4), k=3)]
    arcs = [(start, end, rng.choice(known), rng.uniform(-1, 1)) for start, end in sorted(spans)]
    records = [(start, end, opened.source_words.ids[word], NOT_OWN, 0, [score]) for start, end, word, score in arcs]
    lattices = Lattices(np.array(records, arc_type(1)), np.array([0, 5]), [], ["token"], np.array([0, 1]))
    found = PhraseDecoder(opened, opened.description.weights, ["unknown"]).decode(lattices, WIDE, 10)
    expected = sorted(best_by_text(model.derivations(arcs)).values(), reverse=True)[:10]
    assert found.scores[0].tolist() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("beam", [1, 5, 100])
@pytest.mark.parametrize("seed", range(8))
def test_any_beam_gives_a_whole_derivation_whose_features_make_its_score(tmp_path, seed, beam):
    make_model(tmp_path, seed)
    rng, translator = random.Random(seed), Translator(tmp_path, beam=beam)
    lines = [" ".join(rng.choices([*SOURCE, "q"], k=rng.randint(0, 25))) for _ in range(10)]
    for line, listed in zip(
        lines * 2, translator.n_best_batch(lines, 1) + translator.n_best_batch(lines, 4), strict=True
    ):
        for translation in listed:
            total = sum(translator.weights[name] * value for name, value in translation.features.items())
            assert translation.score == pytest.approx(total, abs=2e-3)
            covered = sorted(at for phrase in translation.phrases for at in range(*phrase.source))
            assert covered == list(range(len(line.split())))
            written = [at for phrase in translation.phrases for at in range(*phrase.target)]
            assert written == list(range(len(translation.text.split())))
            assert translation.alignment == sorted(
                (p.source[0], at) for p in translation.phrases for at in range(*p.target)
            )


def test_a_result_depends_on_neither_threads_nor_other_lines(tmp_path):
    make_model(tmp_path, 3)
    rng = random.Random(0)
    lines = [" ".join(rng.choices([*SOURCE, "q", "r"], k=rng.randint(0, 12))) for _ in range(300)]
    alone = [Translator(tmp_path, beam=3).translate(line).to_json() for line in lines[:30]]
    translator = Translator(tmp_path, beam=3)
    together = [each.to_json() for each in translator.translate_batch(lines)]
    assert together[:30] == alone
    assert [each.to_json() for each in translator.translate_batch(lines[::-1], threads=3)] == together[::-1]


def test_the_table_limit_keeps_the_best_options_for_the_current_weights(tmp_path):
    from dataclasses import replace

    model = make_model(tmp_path, 1)
    source, options = next((s, o) for s, o in model.table.items() if len(s) == 1 and len({t for t, *_ in o}) == 2)
    opened = Translator(tmp_path).model
    opened.redescribe(replace(opened.description, table_limit=1))
    translator = Translator(tmp_path)
    for sign, pick in [(1, max), (-1, min)]:
        translator.set_weights(dict.fromkeys(translator.weights, 0) | {"p": sign})
        assert [each.text for each in translator.n_best(source[0], 5)] == [
            " ".join(pick(options, key=lambda o: o[1][0])[0])
        ]


def test_bad_arguments_are_named(tmp_path):
    make_model(tmp_path, 0)
    translator = Translator(tmp_path)
    for call, message in [
        (lambda: Translator(tmp_path, beam=0), "--beam must be from 1"),
        (lambda: translator.n_best("a", 0), "--n-best must be from 1"),
        (lambda: translator.translate_batch(["a"], threads=0), "--threads must be from 1"),
        (lambda: translator.translate_batch("a b"), "found one str"),
        (lambda: translator.translate_batch(["a", None]), ":2: expected a string"),
        (lambda: translator.set_weights({"nope": 1}), "no feature 'nope'"),
        (lambda: translator.set_weights({"p": float("nan")}), "weight of p must be a number"),
        (lambda: translator.translate_batch(["a", "a " * 100_001]), ":2: the line has 100,001 tokens"),
    ]:
        with pytest.raises(CsmtError, match=message):
            call()
