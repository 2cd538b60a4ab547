import re

import pytest
from pipeline.corpus import BOOK, UNSEEN

import csmt

PHASES = {"tokenise and segment", "look up", "search", "join and detokenise", "other"}


def counts_of(translator, lines, threads=1):
    with csmt.Profile(n_slowest=0) as profile:
        translator.translate_batch(lines, threads)
    return {name: count for name, count in profile.counts.items() if "LM" not in name}  # those depend on the caches


@pytest.mark.parametrize("kind", ["tr", "tree"])
def test_a_profile_finds_the_slow_line_and_changes_nothing(translators, kind):
    translator, lines = translators[kind], [*UNSEEN["tr"][:6], " ".join(BOOK["tr"][:100]), *UNSEEN["tr"][6:]]
    with csmt.Profile(n_slowest=2) as profile:
        found = translator.translate_batch(lines, threads=2)
    counts = dict(profile.counts)
    assert [each.text for each in found] == [each.text for each in translator.translate_batch(lines)]
    assert profile.counts == counts and counts["lines"] == len(lines)
    assert len(profile.slowest) == 2 and profile.slowest[0][1:] == (7, lines[6])
    assert set(profile.seconds) == PHASES and all(profile.seconds[name] > 0 for name in PHASES - {"other"})
    assert min(counts.values()) > 0 and counts["LM memo hits"] < counts["LM queries"]
    assert counts_of(translator, lines).items() <= counts.items()


def test_counts_follow_the_work(translators):
    model = translators["tr"].model
    narrow, wide = (counts_of(csmt.Translator(model, beam=beam), UNSEEN["tr"]) for beam in (1, 100))
    assert narrow["hypotheses kept"] < wide["hypotheses kept"]
    assert counts_of(translators["tr"], UNSEEN["tr"] * 2, 2) == {name: 2 * count for name, count in wide.items()}


def test_the_report_goes_to_standard_error(translators, run):
    done = run("csmt-decode", translators["tr"].model.folder, "--profile", stdin="su\nkahve\n")
    assert done.stdout.splitlines() == [each.text for each in translators["tr"].translate_batch(["su", "kahve"])]
    assert re.search(r"^load .*^lines +2 .*slowest line.*'kahve'", done.stderr, re.DOTALL | re.MULTILINE)
