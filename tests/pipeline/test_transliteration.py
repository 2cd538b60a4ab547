import random

import pytest
from pipeline.corpus import train

from csmt.arrays import Ragged
from csmt.morphology.arabic.orthography import romanize
from csmt.pipeline.transliteration import mine_names
from csmt.text.vocabulary import index_corpus

# The table of letters writes b, f, k, u and i for these, so only a trained model can spell such names.
SYLLABLES = {"بو": "po", "في": "ve", "كا": "ca", "لو": "lo", "مي": "me", "نا": "na", "رو": "ro", "تي": "te"}


def names(count):
    rng, found = random.Random(0), {}
    while len(found) < count:
        parts = rng.sample(list(SYLLABLES), 3)
        found["".join(parts)] = "".join(map(SYLLABLES.get, parts)).capitalize()
    return list(found.items())


SEEN, UNSEEN = names(110)[:100], names(110)[100:]


def trained(folder, **settings):
    pairs = [(f"أين {arabic}؟", f"Where is {latin}?") for arabic, latin in SEEN]
    return train(folder, "ar", more=pairs, size=200, approximations=0, rounds=0, **settings)


@pytest.fixture(scope="module", params=["none", "none+clitics"])
def translator(request, tmp_path_factory):
    return trained(tmp_path_factory.mktemp("model"), segmenter=request.param)


def test_only_linked_words_that_sound_alike_are_mined():
    pairs = [("باريس", "Paris"), ("فيليكس", "Felix"), ("تلفزيون", "television"), ("مصر", "Egypt"), ("كتاب", "book")]
    pairs += [("قلم", "calm"), ("42", "42"), ("لندن", "London")]
    source, target = (index_corpus([word] for word in side) for side in zip(*pairs, strict=True))
    links = Ragged.from_rows([[0, 0]] * 7)
    links = Ragged.from_lengths(links.values.reshape(-1, 2), [1] * 7 + [0])
    assert set(mine_names(source, target, links)) == {(arabic, latin.lower()) for arabic, latin in pairs[:3]}


def test_new_names_are_spelled_as_the_corpus_spells_names(translator):
    texts = [each.text.lower() for each in translator.translate_batch(arabic for arabic, _ in UNSEEN)]
    assert sum(text == latin.lower() for text, (_, latin) in zip(texts, UNSEEN, strict=True)) >= 8
    assert texts == [translator.translate(arabic).text.lower() for arabic, _ in UNSEEN]


def test_a_name_that_the_target_side_knows_is_preferred(tmp_path):
    translator = trained(tmp_path, segmenter="none", monolingual=["We met Poveca and Lomeno."])
    assert translator.translate("أين بوفيكا؟").text == "Where is Poveca?"


@pytest.mark.parametrize("word", ["ظغضخ", "ءء", "بُوفِيكا", "ڭۆڵ", "بو٣x", "بو" * 40])
def test_no_arabic_script_is_left(translator, word):
    text = translator.translate(word).text
    assert text and text.isascii()


def test_the_table_serves_a_corpus_with_few_names(tmp_path):
    translator = train(tmp_path, "ar", size=200, approximations=0, segmenter="none")
    assert translator.model.transliterator is None
    assert translator.translate("بوفيكا").text.lower() == romanize("بوفيكا")
