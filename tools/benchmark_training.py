"""Wall time and peak memory of training and tuning `--preset moses`, and of Moses' own recipe, on two cores."""

import argparse
import os
import subprocess
import sys
import time

from corpora import Corpus, unpack
from moses_recipe import add_peer_arguments, train_moses


def timed(*arguments: object) -> tuple[float, float]:
    """The seconds and peak gigabytes of a csmt command."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "csmt", *map(str, arguments), "--threads", "2"])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"csmt {arguments[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


def train_csmt(corpus: Corpus, options: list[str], tunes: bool) -> str:
    source, target, model = corpus.source, corpus.target, corpus.folder / "timed"
    sides = ["--source", corpus.file("train", source), "--target", corpus.file("train", target)]
    languages = ["--source-lang", source, "--target-lang", target]
    seconds, peak = timed("train", *sides, *languages, "--preset", "moses", "--rounds", 0, "--out", model, *options)
    report = f"trained in {seconds:.1f} s and {peak:.2f} GB"
    if tunes:
        seconds, _ = timed(
            "tune", model, "--source", corpus.file("dev", source), "--reference", corpus.file("dev", target)
        )
        report += f", tuned in {seconds:.1f} s"
    return report


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_peer_arguments(parser)
    parser.add_argument("--no-peer", action="store_true", help="time csmt alone")
    parser.add_argument("--no-tuning", action="store_true")
    parser.add_argument("--memory", help="passed to csmt train")
    arguments = parser.parse_args()
    for name in arguments.corpora:
        corpus, tunes = unpack(name, arguments.data, arguments.work), not arguments.no_tuning
        options = ["--memory", arguments.memory] if arguments.memory else []
        print(f"{name}: csmt {train_csmt(corpus, options, tunes)}", flush=True)
        if not arguments.no_peer:
            training, tuning = train_moses(corpus, arguments.moses, arguments.aligners, tunes=tunes)
            print(f"{name}: Moses trained in {training:.1f} s" + f", tuned in {tuning:.1f} s" * tunes, flush=True)
