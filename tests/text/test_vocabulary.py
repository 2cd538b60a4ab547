from csmt.text.marks import MORPHEME, SPACING
from csmt.text.vocabulary import N_RESERVED, UNKNOWN, Vocabulary, compact, index_corpus

SENTENCES = [["su", "<s>", "ev"], [], ["ev", "</s>", "<unk>", "|||", SPACING + ",", MORPHEME + "ler", "ev", "su"]]


def test_words_are_numbered_by_frequency_whatever_the_order():
    vocabulary, corpus = index_corpus(SENTENCES)
    assert vocabulary.words[N_RESERVED:][:2] == ["ev", "su"]
    assert corpus.values.min() == N_RESERVED
    assert vocabulary.decode(corpus) == SENTENCES
    assert index_corpus(reversed(SENTENCES))[0].words == vocabulary.words


def test_saving_keeps_every_id():
    for vocabulary in (index_corpus(SENTENCES)[0], Vocabulary()):
        assert Vocabulary.from_array(vocabulary.to_array()).ids == vocabulary.ids


def test_adding_and_looking_up():
    vocabulary = Vocabulary(["ev"])
    assert vocabulary.add(iter(["su", "ev", "su"])).tolist() == [4, 3, 4]
    assert vocabulary.encode([["çay", "su"], []]).tolist() == [[UNKNOWN, 4], []]


def test_compacting_drops_absent_words():
    vocabulary, corpus = index_corpus(SENTENCES)
    vocabulary, corpus = compact(vocabulary, corpus.slice(0, 2))
    assert len(vocabulary) == N_RESERVED + 3
    assert vocabulary.decode(corpus) == SENTENCES[:2]


def test_no_sentences():
    vocabulary, corpus = index_corpus([])
    assert (len(vocabulary), len(corpus)) == (N_RESERVED, 0)
