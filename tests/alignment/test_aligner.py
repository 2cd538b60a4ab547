import random
from pathlib import Path

import numpy as np
import pytest
from alignment.aligned_corpus import error_rate, invent_corpus

from csmt.alignment import counts, training
from csmt.alignment.aligner import Aligner
from csmt.alignment.decoding import SYMMETRIZATIONS
from csmt.alignment.training import align_corpus
from csmt.errors import CsmtError
from csmt.text.reading import read_text
from csmt.text.vocabulary import index_corpus

SOURCE, TARGET, TRUTH = invent_corpus(2000)
NEW_SOURCE, NEW_TARGET, NEW_TRUTH = invent_corpus(60, seed=1)


@pytest.fixture(scope="module")
def aligner():
    return Aligner.train(SOURCE, TARGET, threads=1)


def align_lines(source, target, **options):
    return align_corpus(*index_corpus(map(str.split, source)), *index_corpus(map(str.split, target)), **options)


def files_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*.*")}


@pytest.mark.parametrize("symmetrization", SYMMETRIZATIONS)
def test_new_pairs_get_their_true_links(aligner, symmetrization):
    assert error_rate(aligner.align_batch(NEW_SOURCE, NEW_TARGET, symmetrization), NEW_TRUTH) < 0.05


def test_a_small_corpus_is_enough():
    links = align_lines(SOURCE[:300], TARGET[:300])
    assert links.values.dtype == np.int32
    assert all(row == sorted(row) for row in links.tolist())
    assert error_rate(links.tolist(), TRUTH[:300]) < 0.05


def test_words_outside_the_sample_are_learnt(monkeypatch):
    monkeypatch.setattr(training, "SAMPLE_CELLS", 20_000)
    monkeypatch.setattr(counts, "_MIN_MERGE", 100)
    source = [*SOURCE, *(f"{line} yeni" for line in SOURCE[:4])]
    target = [*TARGET, *(f"{line} new" for line in TARGET[:4])]
    aligner = Aligner.train(source, target)
    assert next(entry for entry in aligner.dictionary() if entry.source == "yeni").target == "new"
    assert error_rate(aligner.align_batch(NEW_SOURCE, NEW_TARGET), NEW_TRUTH) < 0.05


def test_long_lines_of_letters():
    rng = random.Random(3)
    source = [" ".join(rng.choices("abcdefghijklmnop", k=rng.randint(60, 150))) for _ in range(100)]
    target = [line.translate(str.maketrans("abcdefghijklmnop", "αβγδεζηθικλμνξοπ")) for line in source]
    truth = [[(at, at) for at in range(len(line.split()))] for line in source]
    assert error_rate(align_lines(source, target).tolist(), truth) < 0.01


def test_unseen_words_are_aligned_by_their_stems(aligner):
    source, target = ([" ".join(w + "ler" for w in line.split()) for line in side] for side in (NEW_SOURCE, NEW_TARGET))
    assert error_rate(aligner.align_batch(source, target), NEW_TRUTH) < 0.05


def test_four_pairs_are_enough_to_learn_a_swap():
    source = ["la maison bleue", "la maison", "la fleur", "une fleur bleue"]
    aligner = Aligner.train(source, ["the blue house", "the house", "the flower", "a blue flower"])
    assert aligner.align("une maison bleue", "a blue house") == [(0, 0), (1, 2), (2, 1)]


def test_in_one_language_a_shared_stem_counts_for_more():
    source, target = "she translated quickly seven letters", "she quickly translates seven letters"
    corpus = [*SOURCE[:400], source], [*SOURCE[:400], target]
    expecting, neutral = (
        Aligner.train(*corpus, monolingual=monolingual).posteriors(source, target)[1, 2]
        for monolingual in (True, False)
    )
    assert expecting > 0.1 > 10 * neutral


def test_threads_change_no_byte(aligner, tmp_path):
    aligner.save(tmp_path / "one")
    Aligner.train(SOURCE, TARGET, threads=3).save(tmp_path / "three")
    assert files_of(tmp_path / "one") == files_of(tmp_path / "three")


def test_a_loaded_aligner_gives_the_same_alone_and_in_a_batch(aligner, tmp_path):
    aligner.save(tmp_path / "kept")
    loaded = Aligner.load(tmp_path / "kept")
    source, target = [*NEW_SOURCE, "", "unheard of", "ev " * 300], [*NEW_TARGET, "ya", "ya strange", "house " * 200]
    assert list(map(loaded.align, source, target)) == aligner.align_batch(source, target, threads=2)
    for alone, batched in zip(
        map(loaded.posteriors, source, target), aligner.posteriors_batch(source, target), strict=True
    ):
        np.testing.assert_array_equal(alone, batched)
    assert list(loaded.dictionary()) == list(aligner.dictionary())


def test_posteriors(aligner):
    matrices = aligner.posteriors_batch(NEW_SOURCE, NEW_TARGET)
    for matrix, source, target in zip(matrices, NEW_SOURCE, NEW_TARGET, strict=True):
        assert matrix.shape == (len(source.split()), len(target.split()))
        assert 0 <= matrix.min() <= matrix.max() <= 1
    assert error_rate([np.argwhere(matrix > 0.5).tolist() for matrix in matrices], NEW_TRUTH) < 0.05
    assert aligner.posteriors("", "ya ya").shape == (0, 2)


def test_dictionary(aligner):
    true_pairs = {
        (s.split()[i], t.split()[j]) for s, t, links in zip(SOURCE, TARGET, TRUTH, strict=True) for i, j in links
    }
    assert {entry[:2] for entry in aligner.dictionary(0.5)} == true_pairs
    entries = list(aligner.dictionary(0))
    assert sum(entry.target_given_source for entry in entries) == pytest.approx(len({e.source for e in entries}))
    assert sum(entry.source_given_target for entry in entries) == pytest.approx(len({e.target for e in entries}))


def test_empty_sides_change_nothing():
    links = align_lines(["", *SOURCE[:200], ""], [TARGET[0], *TARGET[:200], ""])
    assert links.tolist() == [[], *align_lines(SOURCE[:200], TARGET[:200]).tolist(), []]
    assert align_lines([""], ["a"]).tolist() == [[]]
    assert align_lines([], []).tolist() == []


def test_mistakes(aligner):
    with pytest.raises(CsmtError, match="<target>:2: line missing"):
        Aligner.train(["a", "b"], ["x"])
    with pytest.raises(CsmtError, match="no sentences"):
        Aligner.train(["a", ""], ["", "x"])
    with pytest.raises(CsmtError, match=r"must be one of .*union.*'gdfa'"):
        aligner.align("a", "x", "gdfa")


def test_hansards(shared):
    folder = shared / "data" / "hansards"
    source, target = (
        [line.lower() for name in (f"test.{code}", f"train.{code}.xz") for line in read_text(folder / name).lines][
            :20_000
        ]
        for code in ("en", "fr")
    )
    gold = read_text(folder / "test.gold").lines[:100]
    assert Aligner.train(source, target).evaluate(source[:100], target[:100], gold, gold_base=1).aer < 6.5
