"""The time to extract and score hierarchical rules, beside Moses' on the same tokens, links and limits."""

import argparse
import gzip
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from shlex import quote

from corpora import Corpus, unpack, write_lines
from moses_recipe import HIERARCHICAL, add_peer_arguments, shell

from csmt.moses.escaping import escape
from csmt.pipeline.corpora import load_corpus, load_rows
from csmt.pipeline.plan import Plan
from csmt.pipeline.recipe import make_recipe
from csmt.pipeline.stages import Resources, stored_texts
from csmt.tables.table import PhraseTable
from csmt.text.reading import read_text


def timed(action: Callable[[], object]) -> str:
    start, cpu_start = time.perf_counter(), sum(os.times()[:4])
    action()
    return f"{time.perf_counter() - start:.1f} s, {sum(os.times()[:4]) - cpu_start:.1f} s of CPU"


def compare(corpus: Corpus, moses: Path, work: Path, threads: int) -> None:
    source, target = (read_text(corpus.file("train", code)).lines for code in (corpus.source, corpus.target))
    recipe = make_recipe(corpus.source, corpus.target, preset="moses", decoder="hiero")
    plan = Plan(recipe, stored_texts(work, source=source, target=target, monolingual=[]), False)
    resources, stage = Resources(threads), plan.rule_table(None)
    links = load_rows(plan.links[0].run(work, resources))
    for name, side in [("f", plan.words), ("e", plan.target)]:
        words, rows = load_corpus(side.run(work, resources))
        write_lines(work / f"corpus.{name}", [" ".join(map(escape, tokens)) for tokens in words.decode(rows)])
    (work / "model").mkdir()
    write_lines(work / "model/aligned.given", [" ".join(f"{f}-{e}" for f, e in row) for row in links.tolist()])

    ours = timed(lambda: stage.run(work, resources))
    n_rules = len(PhraseTable.load(work / stage.name / "table").options)
    print(f"{corpus.folder.name}: csmt {ours}; {n_rules:,} rules, at most 100 a source side", flush=True)
    script = quote(str(moses.resolve() / "scripts/training/train-model.perl"))
    command = f"{script} -root-dir . -corpus corpus -f f -e e -alignment given {HIERARCHICAL} -first-step 4"
    theirs = timed(lambda: shell(f"{command} -last-step 6 -score-options=--GoodTuring -cores {threads}", work))
    with gzip.open(work / "model/rule-table.gz") as table:
        print(f"{corpus.folder.name}: Moses {theirs}; {sum(1 for _ in table):,} rules")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_peer_arguments(parser)
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    for name in arguments.corpora:
        corpus = unpack(name, arguments.data, arguments.work)
        with tempfile.TemporaryDirectory(dir=corpus.folder) as work:
            compare(corpus, arguments.moses, Path(work), arguments.threads)
