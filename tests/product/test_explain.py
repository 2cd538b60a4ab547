import pickle
import re
from xml.etree.ElementTree import fromstring

import pytest
from pipeline.corpus import BOOK, UNSEEN

import csmt

SVG = "{http://www.w3.org/2000/svg}"


def read_picture(html):
    """The two columns of tokens, and the rows that each line joins."""
    _, lines, *columns = next(fromstring(html).iter(f"{SVG}svg"))
    heights = [[float(text.get("y")) for text in column] for column in columns]
    links = []
    for line in lines:
        numbers = list(map(float, re.findall(r"[\d.]+", line.get("d"))))
        distances = [[abs(y - end) for y in ys] for ys, end in zip(heights, (numbers[1], numbers[-1]), strict=True)]
        links.append(tuple(each.index(min(each)) for each in distances))
    return *([text.text.strip("\u2068\u2069") for text in column] for column in columns), links


@pytest.mark.parametrize("kind", ["tr", "ar", "tree"])
def test_the_shares_add_up_to_the_score_of_the_usual_translation(translators, kind):
    for line in UNSEEN["ar" if kind == "ar" else "tr"]:
        explanation = csmt.explain(translators[kind], line, 3)
        texts = [each.text for each in [explanation.best, *explanation.alternatives]]
        assert texts[0] == translators[kind].translate(line).text and len(set(texts)) == len(texts) <= 4
        for each in [explanation.best, *explanation.alternatives]:
            assert sum(explanation.shares(each).values()) == pytest.approx(each.score, abs=1e-3)


def test_a_translation_draws_its_own_tokens_and_links(translators):
    translation = translators["tr"].translate("Müzeye gitmek & 1 < 2 istiyorum.")
    expected = translation.source_tokens, translation.target_tokens, translation.alignment
    assert read_picture(translation._repr_html_()) == expected and len(translation.alignment) > 4
    assert pickle.loads(pickle.dumps(translation))._repr_html_() == translation._repr_html_()
    assert read_picture(translators["tr"].translate("")._repr_html_()) == ([], [], [])


def test_an_alignment_draws_itself_and_is_still_a_list():
    links = csmt.Aligner.train(BOOK["tr"], BOOK["en"], threads=1).align("su <b> istiyorum", "I want <b> water")
    assert (0, 3) in links and links == list(links)
    assert read_picture(links._repr_html_()) == (["su", "<b>", "istiyorum"], ["I", "want", "<b>", "water"], links)


def test_a_tree_shows_each_gap_on_both_sides_and_its_filler_below(translators):
    shown = "\n".join(str(csmt.explain(translators["tree"], line, 0)) for line in UNSEEN["tr"]).split("\n")
    with_gaps = [at for at, row in enumerate(shown) if "[1]" in row]
    assert with_gaps and "Tree" in shown and "Alternatives" not in shown
    assert all(shown[at].count("[1]") == 2 and shown[at + 1].startswith("· ") for at in with_gaps)


def test_the_command(translators, run):
    model = translators["tr"].model.folder
    shown = run("csmt", "explain", model, "Müzeye gitmek istiyorum.").stdout
    assert re.search(r"Segments +müze \+Dat git", shown) and "museum" in shown
    assert {"Phrases", "Alternatives", "Features"} <= set(shown.split("\n"))
    done = run(
        "csmt", "explain", model, stdin="Müzeye gitmek istiyorum.\r\n\n\x1b[2Jsu\n".encode() + b"\xfd", fails=True
    )
    assert done.stdout.startswith(shown) and done.stdout.count("Source ") == 2 and "\x1b" not in done.stdout
    assert done.stderr.startswith("<stdin>:4: not UTF-8")
    assert run("csmt", "explain", model, stdin="\n" + "su " * 100_001, fails=True).stderr.startswith("<stdin>:2: ")
