import math
import random
from collections import Counter

import numpy as np
import pytest
import sacrebleu
from pipeline.corpus import BOOK, UNSEEN, entries, files_of, train

import csmt
from csmt.arrays import Ragged
from csmt.pipeline import cooccurrence, forced
from csmt.pipeline.views import Views
from csmt.tables.aligned import AlignedCorpus
from csmt.tables.building import TableBuilder, TableRecipe
from csmt.text.vocabulary import Vocabulary

LONGEST = 3


def spans(words):
    return [(a, b) for a in range(len(words)) for b in range(a + 1, min(a + LONGEST, len(words)) + 1)]


def extracted(source, target, links, is_novel):
    for a, b in spans(source):
        for c, d in spans(target):
            touching = [(a <= i < b, c <= j < d) for i, j in links if a <= i < b or c <= j < d]
            if touching and all(map(all, touching)) and any(is_novel[a:b]):
                yield source[a:b], target[c:d]


@pytest.mark.parametrize("n_views", [1, 2])
def test_leaving_one_out_is_counting_without_that_pair(tmp_path, monkeypatch, n_views):
    monkeypatch.setattr(cooccurrence, "_BATCH_TOKENS", 30)
    rng, n_pairs, sentences = random.Random(n_views), 40, []
    targets = [tuple(rng.choices(range(3, 7), k=rng.randint(1, 4))) for _ in range(n_pairs)]
    for at, target in enumerate(targets * n_views):
        source = tuple(rng.choices(range(3, 7), k=rng.randint(1, 4)))
        links = sorted({(rng.randrange(len(source)), rng.randrange(len(target))) for _ in range(3)})
        sentences.append((source, target, links, [at < n_pairs or rng.random() < 0.5 for _ in source]))
    sources, targets, links, is_novel = zip(*sentences, strict=True)
    links = Ragged.from_lengths(np.concatenate(links).astype(np.int32), list(map(len, links)))
    sides = Ragged.from_rows(sources), Ragged.from_rows(targets), links
    views = Views(Vocabulary("abcd"), *sides, np.concatenate(is_novel) if n_views > 1 else None)
    recipe = forced.with_counts(TableRecipe(("phrase",), LONGEST, "word", augment=False))
    TableBuilder(AlignedCorpus.build(*sides), 7, recipe, 2, tmp_path, None, views.is_novel).build(tmp_path / "table", 1)
    corpus = cooccurrence.Cooccurrences(tmp_path, views, n_views, LONGEST)

    found, first = {}, 0
    for batch, columns in corpus.map(lambda batch: (batch, forced.leave_one_out(corpus, batch, LONGEST)), "", 1):
        words = corpus.table.options.word_places(batch.options.values)
        for at, match in enumerate(batch.options.row_ids()):
            last, length = batch.matches[["arc", "length"]][match].tolist()
            source = tuple(batch.views.source.values[last + 1 - length : last + 1].tolist())
            target = tuple(corpus.table.options.words[words[at]].tolist())
            found[first + batch.pairs[batch.sentences[match]], source, target] = columns[0][at], columns[1][at]
        first += batch.pairs.max() + 1

    every = [(at % n_pairs, *pair) for at, sentence in enumerate(sentences) for pair in extracted(*sentence)]
    known, expected = {pair[1:] for pair in every}, {}
    for at, (source, target, *_) in enumerate(sentences):
        others = [pair[1:] for pair in every if pair[0] != at % n_pairs]
        joint, of_source, of_target = Counter(others), *map(Counter, zip(*others, strict=True))
        for s, t in known & {(source[a:b], target[c:d]) for a, b in spans(source) for c, d in spans(target)}:
            expected[at % n_pairs, s, t] = [
                math.log(joint[s, t] / given) if joint[s, t] else -5 * len(s + t)
                for given in (of_target[t], of_source[s])
            ]
    assert found.keys() == expected.keys()
    assert np.array([found[key] for key in expected]) == pytest.approx(np.array(list(expected.values())), abs=1e-5)


@pytest.mark.parametrize(
    "settings", [{"preset": "moses"}, {"classes": 10, "bilingual_order": 3, "monolingual": BOOK["en"]}]
)
def test_a_smaller_table_translates_about_as_well_and_loses_no_word(tmp_path, settings):
    both = [train(tmp_path / name, decoder=name, **settings) for name in ("phrase", "forced")]
    whole, small = (entries(each.model) for each in both)
    assert small.keys() < whole.keys() and len(small) < 0.6 * len(whole)
    assert np.array_equal(*(each.model.table.translatable_words() for each in both))
    texts = ([each.text for each in translator.translate_batch(UNSEEN["tr"])] for translator in both)
    before, after = (sacrebleu.corpus_chrf(text, [UNSEEN["en"]]).score for text in texts)
    assert after > before - 5


def test_interpolation_lies_between_relative_frequencies_and_the_heuristic_scores(tmp_path):
    heuristic = entries(train(tmp_path, preset="moses").model)
    pure, mixed = (entries(train(tmp_path, preset="moses", decoder="forced", interpolation=n).model) for n in (0, 70))
    for column, side in [(0, 1), (2, 0)]:
        totals = Counter()
        for pair, scores in pure.items():
            totals[pair[side]] += math.exp(scores[column])
        assert list(totals.values()) == pytest.approx([1] * len(totals), abs=1e-4)
    for pair, scores in mixed.items():
        assert np.allclose(scores, 0.7 * heuristic[pair] + 0.3 * pure[pair], atol=1e-4)


def test_the_model_is_the_same_on_any_number_of_threads(tmp_path, monkeypatch):
    monkeypatch.setattr(cooccurrence, "_BATCH_TOKENS", 200)
    settings = {"source_lang": "tr", "target_lang": "en", "preset": "moses", "decoder": "forced"}
    one, three = (
        csmt.train(source=BOOK["tr"], target=BOOK["en"], out=tmp_path / str(n), threads=n, **settings) for n in (1, 3)
    )
    assert files_of(one) == files_of(three)


def test_one_pair_is_enough(tmp_path):
    translator = train(tmp_path, more=[("su", "water")], size=0, preset="moses", decoder="forced")
    assert translator.translate("su").text == "water"
