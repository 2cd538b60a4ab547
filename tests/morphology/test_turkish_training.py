import numpy as np
import pytest

from csmt.arrays import Ragged
from csmt.errors import CsmtError
from csmt.morphology.turkish.analyzer import TurkishAnalyzer
from csmt.morphology.turkish.perceptron import Reading, annotated_examples, train_perceptron
from csmt.morphology.turkish.policy import learn_policy, read_policy
from csmt.morphology.turkish.treebank import as_tokens, read_treebank
from csmt.text.marks import MORPHEME
from csmt.text.vocabulary import index_corpus

# Model-labelled. The same word is a verb after one neighbour and a noun after another.
CANDIDATES = """<S> <S>+BSTag
$ ***UNKNOWN
Bu bu+Det
yazar yaz+Verb+Pos+Aor+A3sg yazar+Noun+A3sg+Pnon+Nom
</S> </S>+ESTag
<S>\t<S>+BSTag
Çok çok+Adverb
yazar yazar+Noun+A3sg+Pnon+Nom yaz+Verb+Pos+Aor+A3sg
Tom'un Tom+Noun+Prop+A3sg+Pnon+Gen
</S> </S>+ESTag
"""
CONLLU = """# text = Bu yazar
1 Bu bu DET _ _ 2 det _ _
2 yazar yaz VERB _ Aspect=Hab|Number=Sing|Person=3 0 root _ _

1 Çok çok ADV _ _ 2 advmod _ _
2 yazar yazar NOUN _ _ 0 root _ _
3-4 evimdeydi _ _ _ _ _ _ _ _
3 evimde ev NOUN _ Case=Loc|Number=Sing|Number[psor]=Sing|Person=3|Person[psor]=1 0 root _ _
4 ydi i AUX _ Tense=Past 3 cop _ _

""".replace(" ", "\t")


@pytest.mark.parametrize("text", [CANDIDATES, CONLLU], ids=["candidates", "conllu"])
def test_a_treebank_teaches_choices(text, tmp_path):
    (tmp_path / "gold").write_text(text * 40)
    analyzer = TurkishAnalyzer()
    analyzer.fit([], tmp_path / "gold")
    assert [analyzer.analyze([before, "yazar"])[1].root for before in ("bu", "çok")] == ["yaz", "yazar"]


def test_treebank_words_become_our_tokens(tmp_path):
    (tmp_path / "a").write_text(CANDIDATES)
    (tmp_path / "b").write_text(CONLLU)
    assert [word for word, _ in as_tokens(read_treebank(tmp_path / "a")[1])] == ["çok", "yazar", "tom", "'un"]
    assert read_treebank(tmp_path / "b")[1][2:] == [("evimdeydi", [("ev", "Noun+A3sg+P1sg+Loc^DB+Verb+Past+Nom")])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "gold:1: no annotated"),
        ("ev ev+Noun\nbu ev\n", "gold:2: expected a word"),
        (CONLLU + "5\tx\n", "gold:11: "),
    ],
)
def test_a_bad_treebank_is_refused(text, message, tmp_path):
    (tmp_path / "gold").write_text(text)
    with pytest.raises(CsmtError, match=message):
        read_treebank(tmp_path / "gold")


def test_the_perceptron_generalises_to_new_words():
    def sentence(root, before):
        options = [Reading(0.0, root, "Noun+Acc"), Reading(0.0, root, "Noun+P3sg")]
        return ["x", root], [[Reading(0.0, "x", before)], options]

    cases = [("Noun+Gen", 1), ("Adverb", 0)]
    model = train_perceptron(
        example
        for root in "abcdef"
        for before, right in cases
        for example in annotated_examples(*sentence(root, before), [[0], [right]])
    )
    assert [model.choose(*sentence("new", before))[1].tags for before, _ in cases] == ["Noun+P3sg", "Noun+Acc"]


def test_a_policy_is_learnt_from_links():
    # "in the houses": Pl shares a word with its root, Loc has its own, and P3sg has none. Acc is too rare to judge.
    sentence = ["ev", *(MORPHEME + tag for tag in ("Pl", "P3sg", "Loc"))]
    vocabulary, corpus = index_corpus([sentence] * 30 + [["ev", MORPHEME + "Acc"]])
    pairs = np.array([(0, 2), (1, 2), (3, 0)] * 30 + [(0, 1), (1, 0)])
    policy = learn_policy(vocabulary.words, corpus, Ragged.from_lengths(pairs, [3] * 30 + [2]))
    assert [policy[tag] for tag in ("Pl", "Loc", "P3sg", "Acc")] == ["merge", "keep", "delete", "delete"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Acc", "expected a morpheme"),
        ("#\rAcc keep\rPl keep", "expected"),
        ("Acc drop", "expected"),
        ("Akk keep", "'Akk'"),
        ("Nuon:Acc keep", "'Nuon'"),
    ],
)
def test_a_bad_policy_is_refused(line, message, tmp_path):
    (tmp_path / "policy").write_text(f"Pl merge\n{line}\n")
    with pytest.raises(CsmtError, match=f"policy:2: .*{message}"):
        read_policy(tmp_path / "policy")


def test_the_default_policy_has_the_papers_decisions():
    assert [read_policy()[tag] for tag in ("Acc", "Imp", "Inf3", "AsIf")] == ["delete", "delete", "merge", "merge"]
