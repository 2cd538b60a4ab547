"""A toy language pair, whose verb moves over an object of any length."""

import random

import pytest

import csmt
from csmt.storage import load_arrays

NOUNS, VERBS, ADJECTIVES = (["[X]", *(f"n{at}" for at in range(9))], ["v0", "v1", "v2"], ["a0", "a1", "a2", "a3"])


def sentence(rng, n_adjectives):
    subject, noun = rng.sample(NOUNS, 2)
    verb, adjectives = rng.choice(VERBS), rng.sample(ADJECTIVES, n_adjectives)
    source = [subject, *adjectives, noun, verb]
    target = [word + "e" for word in [subject, verb, *adjectives, noun]]
    inner = " ".join(f"(JJ {word})" for word in target[2:-1])
    tree = f"(S (NP {target[0]}) (VP (VB {target[1]}) (NP {inner} (NN {target[-1]}))))"
    links = " ".join(f"{at}-{target.index(word + 'e')}" for at, word in enumerate(source))
    return " ".join(source), " ".join(target), tree, links


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("toy"), random.Random(0)
    rows = [sentence(rng, rng.randint(0, 3)) for _ in range(200)]
    for name, lines in zip(["source", "target", "trees", "links"], zip(*rows, strict=True), strict=True):
        (folder / name).write_text("\n".join(lines) + "\n")
    return folder


def train(corpus, out, **settings):
    files = {"source": corpus / "source", "target": corpus / "target", "alignments": corpus / "links"}
    return csmt.train(**files, source_lang="xx", target_lang="yy", out=out, threads=1, **settings)


@pytest.mark.parametrize("decoder", ["hiero", "syntax", "poms"])
def test_each_system_learns_to_move_the_verb(corpus, tmp_path, decoder):
    rng = random.Random(1)
    sources, targets, _, _ = zip(*[sentence(rng, 4) for _ in range(20)], strict=True)
    trees = {"target_trees": corpus / "trees"} if decoder == "syntax" else {}
    dev = {"dev_source": list(sources[:10]), "dev_target": list(targets[:10]), "rounds": 2}
    translator = csmt.Translator(train(corpus, tmp_path / "model", decoder=decoder, **dev, **trees))
    translations = translator.translate_batch(sources[10:])
    assert [each.text for each in translations] == list(targets[10:])
    assert ("label_fit" in translator.weights) == (decoder != "hiero")
    for each in translations:
        pairs = [(each.source_tokens[f] + "e", each.target_tokens[e]) for f, e in each.alignment]
        assert pairs == [(word + "e", word + "e") for word in each.source_tokens]
    if trees:  # S, NP, VP, VB, JJ and NN, after the label of rare nodes
        assert load_arrays(tmp_path / "model" / "table" / "labels")["n_labels"][0] == 7


def test_split_words_keep_their_ways_around_the_unknown(tmp_path):
    sources = ["evde", "evlerde", "okulda", "okullar", "ev", "okul"] * 5
    targets = ["in house", "in houses", "in school", "schools", "house", "school"] * 5
    csmt.train(source=sources, target=targets, source_lang="tr", target_lang="en", out=tmp_path / "m", decoder="hiero")
    translator = csmt.Translator(tmp_path / "m")
    assert translator.model.description.text.segmenters == ("analyzer",)
    translation = translator.translate("okulda zırtapozlarımızdan evde")
    assert translation.text.count("in ") == 2 and "zırtapozlarımızdan" in translation.text
    assert translation.score == pytest.approx(
        sum(translator.weights[name] * value for name, value in translation.features.items()), abs=1e-3
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"decoder": "hiero", "segmenter": "none+morfessor"}, "no lattices"),
        ({"decoder": "syntax"}, "needs either"),
        ({"decoder": "poms", "parser": "en_core_web_sm"}, "no other decoder"),
        ({"decoder": "syntax", "parser": "no_such_model"}, "spaCy"),
        ({"decoder": "hiero", "bilingual_order": 3}, "bilingual"),
    ],
)
def test_what_the_chart_cannot_do_is_refused(corpus, tmp_path, settings, message):
    with pytest.raises(csmt.CsmtError, match=message):
        train(corpus, tmp_path / "model", **settings)
