"""Decoding speed beside Moses2, at equal mean model score, on the same tables, language model and weights.

A `--preset moses` model is trained and exported; each decoder then compiles the export in its own way. Times are of
the whole command on one thread, less a run on empty input, and each is the least of several runs.
"""

import argparse
import gzip
import io
import os
import re
import subprocess
import sys
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from corpora import Corpus, data_lines, unpack, write_lines
from moses_recipe import add_peer_arguments
from rule_filter import filter_rules

import csmt
from csmt.model.model import Model
from csmt.moses.escaping import escape
from csmt.text.reading import read_text

POP_LIMITS = (10, 30, 100, 300, 1000)
BEAMS = (2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 200)
REPORTED_POP_LIMITS = (100, 1000)
N_LATER_SENTENCES = 1000
N_COUNTED = 100_000  # training sentences, whose frequent phrases fill Moses2's cache
CACHE_SIZE = 50_000

PROGRAMS = Path(sys.executable).parent
Command = list[Any]
Curve = dict[int, tuple[float, float]]  # beam -> seconds, mean model score


def prepare(corpus: Corpus, moses: Path, decoder: str, lines: list[str]) -> Path:
    """A folder with the model as `csmt`, for csmt, and as `moses2.ini`, for Moses2."""
    folder = corpus.folder / ("speed" if decoder == "phrase" else f"speed-{decoder}")
    if not (folder / "trained").exists():
        csmt.train(
            source=corpus.file("train", corpus.source),
            target=corpus.file("train", corpus.target),
            dev_source=corpus.file("dev", corpus.source),
            dev_target=corpus.file("dev", corpus.target),
            source_lang=corpus.source,
            target_lang=corpus.target,
            preset="moses",
            decoder=decoder,
            out=folder / "trained",
        )
    exported = "trained" if decoder == "phrase" else "filtered"  # a whole grammar takes Moses2 too long to compile
    if not (folder / exported).exists():
        filter_rules(Model(folder / "trained"), lines, folder / exported)
    for made, command in [("text", ["export-moses", exported]), ("csmt", ["import-moses", "text/moses.ini"])]:
        if not (folder / made).exists():
            subprocess.run([str(PROGRAMS / "csmt"), *command, "--out", made], cwd=folder, check=True)
    if not (folder / "moses2.ini").exists():
        compile_for_moses2(
            folder, moses, tokens_of(folder, read_text(corpus.file("train", corpus.source)).lines[:N_COUNTED])
        )
    return folder


def tokens_of(folder: Path, lines: list[str]) -> list[str]:
    reader = Model(folder / "trained").reader
    return [" ".join(map(escape, reader.tokenize(line))) for line in lines]


def compile_for_moses2(folder: Path, moses: Path, counted: list[str]) -> None:
    """A probing table with the reordering scores inside and a large cache, and a probing language model."""
    text, joined = folder / "text", folder / "joined"
    options = join_rules(text, joined) if (text / "glue-grammar").exists() else join_phrases(text, joined, counted)
    run([moses / "bin/CreateProbingPT", *options, "--input-pt", joined, "--output-dir", folder / "probing"])
    joined.unlink()
    run([moses / "bin/build_binary", text / "lm.arpa", folder / "lm.bin"])
    ini = (text / "moses.ini").read_text().replace("PhraseDictionaryMemory", f"ProbingPT cache-size={CACHE_SIZE}", 1)
    ini = re.sub(r"path=\S*phrase-table.gz", f"path={folder / 'probing'}", ini)
    ini = re.sub(r"path=\S*reordering-table.gz", "property-index=0", ini)
    (folder / "moses2.ini").write_text(re.sub(r"path=\S*lm.arpa", f"path={folder / 'lm.bin'}", ini))


def join_phrases(text: Path, joined: Path, counted: list[str]) -> list[str]:
    """Write the input of CreateProbingPT, and return its options."""
    counts: Counter[bytes] = Counter()
    for words in (line.encode().split() for line in counted):
        counts.update(b" ".join(words[at : at + n]) for n in (1, 2, 3, 4) for at in range(len(words) - n + 1))
    with gzip.open(text / "phrase-table.gz") as table, gzip.open(text / "reordering-table.gz") as reordering:
        pairs = zip(io.BufferedReader(table, 1 << 20), io.BufferedReader(reordering, 1 << 20), strict=True)
        with open(joined, "wb") as out:
            for line, other in pairs:
                count, scores = counts.get(line[: line.index(b" |||")], 1), other[other.rindex(b"| ") + 2 : -1]
                out.write(b"%s ||| 1 %d 1 ||| ||| {{LexRO %s}}\n" % (line[:-1], count, scores))
    return ["--num-scores", "4", "--num-lex-scores", "6", "--log-prob", "--max-cache-size", str(CACHE_SIZE)]


def join_rules(text: Path, joined: Path) -> list[str]:
    joined.write_bytes(gzip.decompress((text / "phrase-table.gz").read_bytes()).replace(b"\n", b" ||| 1 1 1\n"))
    return ["--num-scores", "4", "--log-prob", "--scfg"]


def unseen_lines(corpus: Corpus, data: Path) -> list[str]:
    """The test set; then the sentences that follow the training ones, or if there are none, the dev set."""
    n_trained = len(read_text(corpus.file("train", corpus.source)).lines)
    later = data_lines(data, corpus.source, corpus.target, "train", corpus.source)[n_trained:][:N_LATER_SENTENCES]
    more = later or read_text(corpus.file("dev", corpus.source)).lines
    return read_text(corpus.file("test", corpus.source)).lines + more


def run(command: Command, stdin: Path = Path(os.devnull)) -> tuple[float, str]:
    """Seconds and output."""
    with open(stdin, "rb") as file:
        start = time.perf_counter()
        done = subprocess.run(list(map(str, command)), stdin=file, capture_output=True, check=True)
    return time.perf_counter() - start, done.stdout.decode()


def least_seconds(commands: dict[Any, tuple[Command, Path]], n_runs: int, timed: dict[Any, float]) -> dict[Any, float]:
    """The commands take turns, so that a slow spell falls on all alike. Some were `timed` once already."""
    rounds = [timed | {name: run(*call)[0] for name, call in commands.items() if name not in timed}]
    rounds += [{name: run(*call)[0] for name, call in commands.items()} for _ in range(n_runs - 1)]
    return {name: min(seconds[name] for seconds in rounds) for name in commands}


def seconds_to_reach(curve: Curve, score: float) -> float:
    """The least time, interpolated between neighbouring beams, at which the mean score is reached."""
    points = list(curve.values())
    crossings = [
        float(np.interp(score, [low, high], [early, late]))
        for (early, low), (late, high) in pairwise(points)
        if low < score <= high
    ]
    return min([*crossings, *(seconds for seconds, reached in points if reached >= score)], default=np.inf)


def size_of(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def compare(folder: Path, text: Path, moses: Path, n_runs: int) -> None:
    lines = read_text(text).lines
    n_words = sum(len(line.split()) for line in lines)
    ours: Command = [PROGRAMS / "csmt-decode", folder / "csmt"]
    theirs: Command = [moses / "bin/moses2", "-f", folder / "moses2.ini", "-threads", 1, "-output-hypo-score"]
    model = Model(folder / "csmt")
    theirs += ["-search-algorithm", 3 if model.description.has_gaps else 1]
    peer_calls = {limit: ([*theirs, "-cube-pruning-pop-limit", limit], text) for limit in POP_LIMITS}
    first_runs = {("Moses2", limit): run(*call) for limit, call in peer_calls.items()}
    scores = {
        name: np.mean([float(line.split()[0]) for line in done[1].splitlines()]) for name, done in first_runs.items()
    }
    commands: dict[Any, tuple[Command, Path]] = {("Moses2", limit): call for limit, call in peer_calls.items()}
    for beam in BEAMS:
        scores["csmt", beam] = np.mean(
            [each.score for each in csmt.Translator(model, beam=beam).translate_batch(lines)]
        )
        commands["csmt", beam] = [*ours, "--beam", beam], text
        if scores["csmt", beam] >= scores["Moses2", POP_LIMITS[-1]]:
            break
    commands |= {"Moses2": (theirs, Path(os.devnull)), "csmt": (ours, Path(os.devnull))}
    commands |= {threads: ([*ours, "--threads", threads], text) for threads in (1, 2)}
    seconds = least_seconds(commands, n_runs, {name: done[0] for name, done in first_runs.items()})

    print(f"{folder.parent.name}: {len(lines):,} sentences, {n_words:,} words")
    curves: dict[str, Curve] = {"Moses2": {}, "csmt": {}}
    for (name, beam), score in scores.items():
        curves[name][beam] = seconds[name, beam] - seconds[name], float(score)
        print(f"  {name:7}{beam:5}{n_words / curves[name][beam][0]:10,.0f} words/s{score:10.4f}")
    for limit in REPORTED_POP_LIMITS:
        peer, own = (seconds_to_reach(curve, curves["Moses2"][limit][1]) for curve in curves.values())
        print(f"  at the score of pop limit {limit}: {peer / own:.1f} times as fast")
    print(f"  two threads: {(seconds[1] - seconds['csmt']) / (seconds[2] - seconds['csmt']):.2f} times one")
    print(f"  start-up: {seconds['csmt']:.2f} s (Moses2 {seconds['Moses2']:.2f} s)")
    print(f"  table: {size_of(folder / 'csmt/table'):,.0f} MB (Moses2 {size_of(folder / 'probing'):,.0f} MB)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_peer_arguments(parser)
    parser.add_argument("--runs", type=int, default=3, help="of each command; 0 only prepares the models")
    parser.add_argument("--decoder", choices=["phrase", "hiero"], default="phrase")
    parser.add_argument("--sentences", type=int, help="use only the first so many")
    arguments = parser.parse_args()
    for name in arguments.corpora:
        corpus = unpack(name, arguments.data, arguments.work)
        lines = unseen_lines(corpus, arguments.data)[: arguments.sentences]
        folder = prepare(corpus, arguments.moses, arguments.decoder, lines)
        text = write_lines(folder / "input", tokens_of(folder, lines))
        if arguments.runs:
            compare(folder, text, arguments.moses, arguments.runs)
