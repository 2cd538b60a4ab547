import pytest

from csmt import CsmtError
from csmt.text.language import Language
from csmt.text.trees import Letters, read_trees

SENTENCES = ["I don't (really) know.", "", "“Go”"]
BRACKETS = """(ROOT (S (NP-SBJ (PRP I)) (VP (VBP do) (RB n't) (-NONE- *T*)
    (PRN (-LRB- -LRB-) (RB really) (-RRB- -RRB-)) (VB know)) (. .)))

( (S (`` ``) (VB go) ('' '')))
"""


def conllu(*rows):
    return "".join("\t".join([n, form, "_", tag, "_", "_", head, "_", "_", "_"]) + "\n" for n, form, tag, head in rows)


def read(tmp_path, text, sentences=SENTENCES):
    (tmp_path / "trees").write_text(text, encoding="utf-8")
    return list(read_trees(tmp_path / "trees", sentences, Letters(Language("en"))))


def test_brackets_may_differ_in_tokens_case_and_escapes(tmp_path):
    first, blank, last = read(tmp_path, BRACKETS)
    assert first.words == ["I", "do", "n't", "(", "really", ")", "know", "."]
    assert [node for node in first.nodes if node[1] - node[0] > 1] == [(3, 6, "PRN"), (1, 7, "VP"), (0, 8, "S")]
    assert first.nodes[:2] == [(0, 1, "PRP"), (0, 1, "NP")]
    assert (blank.nodes, last.line, last.nodes[-1]) == ([], 4, (0, 3, "S"))


def test_dependencies_give_a_phrase_for_each_head(tmp_path):
    rows = [("1", "Va", "VERB", "0"), ("2-3", "al", "_", "_"), ("2", "a", "ADP", "4"), ("3", "el", "DET", "4")]
    rows += [("3.1", "x", "_", "_"), ("4", "mar", "NOUN", "1")]
    (tree,) = read(tmp_path, "# text = Va al mar\n" + conllu(*rows) + "\n", ["Va al mar"])
    assert tree.words == ["Va", "al", "mar"]
    assert tree.nodes[-3:] == [(2, 3, "NOUN"), (1, 3, "NOUN-P"), (0, 3, "VERB-P")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(S (X a))\n(S (X b)\n(S (X c))\n", "2: the tree lacks 1 closing bracket"),
        ("(S (X a))\n(S (X b)))\n", "2: '\\)' is outside any tree"),
        ("(S (X a))\n(S (X c))\n", "2: the tree's words .* target sentence 2"),
        ("(S (X a))\n", "1: the trees end at target sentence 1 of 2"),
        ("(S (X a))\n(())\n(S (X b))\n", "3: more trees"),
        ("", "1: the trees end"),
        ("a\nb\n", "1: expected a tree"),
        (conllu(("1", "a", "X", "1")), "1: the heads do not form a tree"),
        (conllu(("1", "a", "X", "0"), ("3", "b", "X", "1")), "2: expected word number 2"),
    ],
)
def test_faults_are_reported_with_their_line(tmp_path, text, message):
    with pytest.raises(CsmtError, match=f"trees:{message}"):
        read(tmp_path, text, ["a", "b"])


def test_a_real_treebank_matches_its_words(shared, tmp_path):
    from nltk import Tree

    lines = (shared / "data" / "english-trees" / "all.trees").read_text(encoding="utf-8").splitlines()[::10]
    theirs = list(map(Tree.fromstring, lines))
    sentences = [" ".join(tree.leaves()).replace("-LRB-", "(").replace("-RRB-", ")") for tree in theirs]
    for ours, tree in zip(read(tmp_path, "\n".join(lines), sentences), theirs, strict=True):
        assert len(ours.nodes) == len(list(tree.subtrees())) - 1
