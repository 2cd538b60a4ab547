import gzip
import re

import pytest
from hierarchical.random_grammars import make_grammar

from csmt import CsmtError, Translator
from csmt.moses.exporting import export_moses
from csmt.moses.importing import import_moses


def n_best_lists(text):
    lists = {}
    for line in text.splitlines():
        number, words, features, total = (field.strip() for field in line.split("|||"))
        values = [float(value) for value in re.sub(r"\S+=", "", features).split()]
        lists.setdefault(int(number), {}).setdefault(words, (values, float(total)))
    return lists


def test_the_reference_model_scores_as_in_moses(shared, run, tmp_path, monkeypatch):
    folder = shared / "moses-reference" / "ar-hiero"
    monkeypatch.setenv("CSMT_CACHE", str(tmp_path))
    flags = ["-f", folder / "moses.ini", "-n-best-list", "-", 5, "distinct", "-cube-pruning-pop-limit", 2000]
    ours = n_best_lists(run("csmt-decode", *flags, stdin=(folder / "input.txt").read_bytes()).stdout)
    for number, theirs in n_best_lists((folder / "nbest.txt").read_text(encoding="utf-8")).items():
        words, (values, total) = next(iter(theirs.items()))
        assert ours[number][words][0] == pytest.approx(values, abs=1e-3)
        assert next(iter(ours[number].values()))[1] > total - 1e-3


@pytest.fixture
def exported(tmp_path):
    make_grammar(tmp_path / "model", 2)
    export_moses(tmp_path / "model", tmp_path / "text")
    return tmp_path / "text"


def test_export_and_import_keep_every_score(exported, tmp_path):
    import_moses(exported / "moses.ini", tmp_path / "again")
    lines = ["a b c a", "c c b [X] a b", "b a a c b c", ""]
    before, after = (Translator(tmp_path / name, beam=500).n_best_batch(lines, 5) for name in ("model", "again"))
    for ours, theirs in zip(before, after, strict=True):
        assert [each.score for each in theirs] == pytest.approx([each.score for each in ours], abs=1e-3)
    table = gzip.decompress((exported / "phrase-table.gz").read_bytes()).splitlines()
    assert table == sorted(table)


def test_links_say_which_gap_is_which(exported, tmp_path):
    rules = [f"{word} [X] ||| {other} [X] ||| 1 ||| 0-0" for word, other in ("at", "cu")]
    rules += ["[X][X] b [X][X] [X] ||| [X][X] [X][X] v [X] ||| 1 ||| 0-1 1-2 2-0"]
    (exported / "phrase-table.gz").write_bytes(gzip.compress("\n".join(rules).encode()))
    import_moses(exported / "moses.ini", tmp_path / "again")
    translation = Translator(tmp_path / "again").translate("a b c")
    assert (translation.text, translation.alignment) == ("u t v", [(0, 1), (1, 2), (2, 0)])
    (tree,) = translation.to_json()["phrases"]
    assert [(gap["source"], gap["target"]) for gap in tree["gaps"]] == [((0, 1), (1, 2)), ((2, 3), (0, 1))]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("a [X] ||| t [NP] ||| 1 ||| 0-0", "end in"),
        ("a ||| t ||| 1 ||| 0-0", "end in"),
        ("[X][X] [X] ||| [X][X] t [X] ||| 1 ||| 0-0", "source word"),
        ("a [X][X] [X][X] [X] ||| [X][X] [X][X] [X] ||| 1 ||| 1-0 2-1", "between"),
        ("a [X][X] [X] ||| t [X][X] [X] ||| 1 ||| 0-0", "linked"),
        ("a [X][X] [X] ||| [X][X] [X][X] [X] ||| 1 ||| 1-0 1-1", "linked"),
        ("a [X] ||| t [X][X] [X] ||| 1 ||| 0-1", "linked"),
    ],
)
def test_rules_of_other_kinds_are_refused_by_line(exported, tmp_path, rule, cause):
    (exported / "phrase-table.gz").write_bytes(gzip.compress(f"b [X] ||| t [X] ||| 1 ||| 0-0\n{rule}\n".encode()))
    with pytest.raises(CsmtError, match=f"phrase-table.gz:2: .*{cause}"):
        import_moses(exported / "moses.ini", tmp_path / "again")


def test_unusual_glue_is_refused(exported, tmp_path):
    with open(exported / "glue-grammar", "a") as glue:
        glue.write("[X][S] [X][NP] [X] ||| [X][S] [X][NP] [S] ||| 1 ||| 0-0 1-1\n")
    with pytest.raises(CsmtError, match=r"glue-grammar:4: .*usual glue"):
        import_moses(exported / "moses.ini", tmp_path / "again")
