import math
import random
from collections import Counter
from itertools import accumulate, pairwise

import numpy as np
import pytest

from csmt.arrays import offsets_of
from csmt.errors import CsmtError
from csmt.ext.morfessor import SplitForest
from csmt.morphology.morfessor import AllomorphMorfessor, Morfessor
from csmt.text.language import Language
from csmt.text.marks import MORPHEME, SPACING, visible

ENGLISH, TURKISH = Language("en"), Language("tr")
VERBS = ["walk", "jump", "paint", "climb", "shout", "knock", "whisper", "travel", "follow", "borrow"]
ENGLISH_TEXT = [[verb + ending for ending in ("", "ed", "ing") if verb + ending != "climbing"] for verb in VERBS]
STEMS = {"kal": "dı lar", "bak": "tı lar", "gel": "di ler", "git": "ti ler", "gör": "dü ler", "koş": "tu lar"}
STEMS |= {"bul": "du lar", "düş": "tü ler", "yaz": "dı lar", "sev": "di ler", "çalış": "tı lar", "öğren": "di ler"}
TURKISH_TEXT = [
    [stem, stem + past, stem + past + plural] for stem, text in STEMS.items() for past, plural in [text.split()]
]


def fitted(kind, language, text):
    segmenter = kind(language)
    segmenter.fit(text)
    return segmenter


def shown(segments):
    return visible(" ".join(piece for word in segments for piece in word))


def test_stems_and_endings_are_found_in_seen_and_new_words():
    segmenter = fitted(Morfessor, ENGLISH, ENGLISH_TEXT)
    assert shown(segmenter.segment(["walked", "climbing", "Jumping", "singing"])) == (
        "walk +ed climb +ing Jump +ing singing"
    )


def test_a_frequent_word_stays_whole():
    segmenter = fitted(Morfessor, ENGLISH, ENGLISH_TEXT + [["walked", "jump", "ing"]] * 300)
    assert shown(segmenter.segment(["walked", "painted"])) == "walked paint +ed"


def test_allomorphs_are_one_suffix():
    segmenter = fitted(AllomorphMorfessor, TURKISH, TURKISH_TEXT)
    assert shown(segmenter.segment(["kaldı", "gitti", "gördü", "koştu"])) == "kal +DI git +DI gör +DI koş +DI"
    assert segmenter.join(["Uç", MORPHEME + "DI", MORPHEME + "lAr"]) == ["Uçtular"]
    with pytest.raises(CsmtError, match="for Turkish"):
        AllomorphMorfessor(ENGLISH)


@pytest.mark.parametrize("kind", [Morfessor, AllomorphMorfessor])
def test_round_trips_and_reloading(kind, tmp_path):
    words = [word for sentence in TURKISH_TEXT for word in sentence]
    words += ["Geldi", "GELDİ", "kaldi", "geldi" + SPACING, "+ler", "😀", "a" * 10_000, "12", "كتاب", "i\u0307ki"]
    segmenter = fitted(kind, TURKISH, [words])
    segments = segmenter.segment_reversibly(words)
    assert sum(map(len, segments)) > len(words) + 20
    assert segmenter.join([piece for word in segments for piece in word]) == words
    segmenter.save(tmp_path)
    assert kind.load(tmp_path, TURKISH).segment(words) == segmenter.segment(words)
    assert fitted(kind, TURKISH, [words[::-1]]).segment(words) == segmenter.segment(words)


def test_stray_suffixes_and_empty_text():
    segmenter = fitted(Morfessor, ENGLISH, [[], ["!"]])
    assert segmenter.segment(["walked"]) == [("walked",)]
    assert segmenter.join([MORPHEME + "ed", ",", MORPHEME + "ing", MORPHEME]) == ["ed", ",", "ing"]


def test_the_running_cost_is_that_of_the_segmentation():
    draw = random.Random(0)
    words = sorted({"".join(draw.choices(["ab", "cde", "f", "ggh", "ba"], k=draw.randint(1, 5))) for _ in range(300)})
    counts = [draw.randint(1, 9) for _ in words]
    letters = np.array([ord(letter) for letter in "".join(words)], np.int32)
    offsets = offsets_of(list(map(len, words)))
    forest = SplitForest(letters, offsets, 0, 2.0 * np.arange(len(letters) + 1), 1.5, np.array(counts, np.int64))
    unsplit = forest.cost()
    for _ in range(3):
        forest.improve(np.arange(len(words)))

    morphs = Counter()
    for at, word in enumerate(words):
        for start, end in pairwise(accumulate(forest.morph_lengths(at), initial=0)):
            morphs[word[start:end]] += counts[at]
    n_tokens = morphs.total() + sum(counts)
    corpus = -sum(count * math.log(count / n_tokens) for count in [*morphs.values(), sum(counts)])
    frequencies = math.log(math.comb(morphs.total() - 1, len(morphs) - 1))
    lexicon = sum(2.0 * len(morph) + 1.5 for morph in morphs) - math.log(math.factorial(len(morphs)))
    assert forest.cost() == pytest.approx(corpus + frequencies + lexicon)
    assert forest.cost() < unsplit
