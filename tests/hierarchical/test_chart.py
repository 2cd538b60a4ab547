import random

import pytest
from hierarchical.random_grammars import SOURCE, make_grammar, text_of

from csmt import CsmtError, Translator

WIDE = 100_000


def sentences(seed, count=6):
    rng = random.Random(seed)
    return [tuple(rng.choices([*SOURCE * 3, "[X]"], k=rng.randint(0, 5))) for _ in range(count)]


def shape(rule):
    return tuple(rule.source_segments), rule.target[1] - rule.target[0], tuple(map(shape, rule.gaps))


def expected_shape(tree):
    source = tuple(f"[{symbol}]" if isinstance(symbol, int) else symbol for symbol in tree.rule.source)
    return source, len(tree.words()), tuple(map(expected_shape, tree.fillers))


@pytest.mark.parametrize("seed", range(25))
def test_a_wide_beam_lists_what_exhaustive_search_does(tmp_path, seed):
    grammar = make_grammar(tmp_path, seed)
    translator = Translator(tmp_path, beam=WIDE)
    for words in sentences(seed):
        best = {}
        for trees in grammar.derivations(words):
            best[text_of(trees)] = max(best.get(text_of(trees), -1e9), grammar.score(trees))
        expected = sorted(best.values(), reverse=True)[:10]
        expected = [score for score in expected if score > expected[0] - 20]
        found = translator.n_best(" ".join(words), 10)[: len(expected)]
        assert [each.score for each in found] == pytest.approx(expected, abs=1e-3)
        assert [best[each.text] for each in found] == pytest.approx(expected, abs=1e-3)
        assert translator.translate(" ".join(words)).score == pytest.approx(expected[0], abs=1e-3)


@pytest.mark.parametrize("decoder", ["hiero", "syntax"])
@pytest.mark.parametrize("seed", range(10))
def test_features_and_scores_are_those_of_the_reported_tree(tmp_path, seed, decoder):
    grammar = make_grammar(tmp_path, seed, decoder)
    translator = Translator(tmp_path, beam=5)
    for words in sentences(seed):
        derivations = {}
        for trees in grammar.derivations(words):
            derivations.setdefault((text_of(trees), *map(expected_shape, trees)), []).append(trees)
        listed = translator.n_best(" ".join(words), 8)
        assert [each.score for each in listed] == sorted((each.score for each in listed), reverse=True)
        for each in [translator.translate(" ".join(words)), *listed]:
            alike = derivations[each.text, *map(shape, each.phrases)]
            assert any(
                each.features == pytest.approx(grammar.features(trees), abs=1e-3)
                and each.score == pytest.approx(grammar.score(trees), abs=1e-3)
                for trees in alike
            )
            assert [end for rule in each.phrases for end in range(*rule.source)] == list(range(len(words)))


def test_labels_steer_the_search(tmp_path):
    make_grammar(tmp_path, 1, "syntax")
    lines = [" ".join(words) for words in sentences(1, 50)]
    counts = []
    for weight in (-3, 3):
        translations = Translator(tmp_path, weights={"label_mismatch": weight}).translate_batch(lines)
        counts.append(-sum(each.features["label_mismatch"] for each in translations))
    assert counts[0] > 3 * counts[1]


@pytest.mark.parametrize("beam", [1, 4])
def test_results_depend_on_no_other_line_and_no_thread_count(tmp_path, beam):
    make_grammar(tmp_path, 3, "poms")
    rng = random.Random(0)
    lines = [" ".join(rng.choices([*SOURCE, "q", "r"], k=rng.randint(1, 30))) for _ in range(40)]
    together = Translator(tmp_path, beam=beam).translate_batch(lines, threads=3)
    alone = [Translator(tmp_path, beam=beam).translate(line) for line in lines]
    assert [(each.text, each.score) for each in together] == [(each.text, each.score) for each in alone]


def test_long_lines_are_translated_up_to_a_stated_limit(tmp_path):
    grammar = make_grammar(tmp_path, 0)
    translator = Translator(tmp_path, beam=3)
    long = translator.translate(" ".join(random.Random(0).choices(SOURCE, k=1000)))
    assert long.phrases[-1].source[1] == 1000
    weights = grammar.description.weights
    assert long.score == pytest.approx(sum(weights[name] * value for name, value in long.features.items()), rel=1e-4)
    with pytest.raises(CsmtError, match=r"<lines>:2: the line has .* limit"):
        translator.translate_batch(["a", "a " * 500_000])
