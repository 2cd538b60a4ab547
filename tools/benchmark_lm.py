"""Compare `csmt lm` with KenLM's lmplz on the target side of a corpus: time, memory and perplexity.

python tools/benchmark_lm.py --data DATA --work WORK --lmplz MOSES/bin/lmplz
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import kenlm
from corpora import unpack, write_lines

from csmt.text.language import Language
from csmt.text.marks import visible
from csmt.text.reading import read_text, stream_sentences
from csmt.text.tokenizer import Tokenizer


def tokenized(raw: Path, language: str) -> Path:
    path = raw.with_name(f"{raw.name}.tokens")
    if not path.exists():
        tokenize = Tokenizer(Language(language)).tokenize
        write_lines(path, [visible(" ".join(tokenize(line))) for line in stream_sentences(raw)])
    return path


def measure(command: list[str], text: Path, arpa: Path) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes."""
    with open(text, "rb") as source, open(arpa, "wb") as sink:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=source, stdout=sink, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def perplexity(arpa: Path, text: Path) -> float:
    """By kenlm, for both models."""
    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    model, lines = kenlm.Model(str(arpa), config), read_text(text).lines
    return 10 ** -(sum(map(model.score, lines)) / sum(len(line.split()) + 1 for line in lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--data", "--work", "--lmplz"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--corpus", default="fr-en")
    parser.add_argument("--order", default="4")
    parser.add_argument("--prune", nargs="+", default=["0"])
    parser.add_argument("--lmplz-memory", default="4G")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()

    corpus = unpack(arguments.corpus, arguments.data, arguments.work)
    train, test = (tokenized(corpus.file(part, corpus.target), corpus.target) for part in ("train", "test"))
    settings = ["--order", arguments.order, "--prune", *arguments.prune]
    commands = {
        "lmplz": [str(arguments.lmplz), *settings, "-S", arguments.lmplz_memory, "-T", str(corpus.folder)],
        "csmt": [sys.executable, "-m", "csmt", "lm", *settings],
    }
    arpas = {name: corpus.folder / f"{name}.arpa" for name in commands}
    runs = [{name: measure(commands[name], train, arpas[name]) for name in commands} for _ in range(arguments.runs)]
    for name, arpa in arpas.items():
        wall, cpu, peak = map(median, zip(*(run[name] for run in runs), strict=True))
        print(f"{name}: {wall:.1f} s, {cpu:.1f} CPU s, {peak:.0f} MB, perplexity {perplexity(arpa, test):.4f}")
        arpa.unlink()


if __name__ == "__main__":
    main()
