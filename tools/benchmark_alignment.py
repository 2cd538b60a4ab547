"""Alignment error rate and CPU time of csmt align, eflomal and fast_align on the Hansards.

The data folder holds train.{en,fr}.xz, test.{en,fr} and test.gold (from 1, English first). Every aligner trains on
the lowercased test and training pairs. csmt's settings were chosen on the first 100 gold pairs, so the rest are also
scored apart.
"""

import argparse
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
from corpora import write_lines

from csmt.alignment.bitext import Bitext
from csmt.alignment.evaluation import read_gold, score_links
from csmt.alignment.links import parse_links
from csmt.alignment.symmetrization import symmetrize
from csmt.arrays import Array, Ragged
from csmt.text.reading import Text, read_text

N_TUNING_PAIRS = 100


def cpu_seconds(command: list[str | Path], output: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with open(output, "wb") as links, open(output.with_suffix(".log"), "wb") as log:
        subprocess.run(command, stdout=links, stderr=log, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


class Benchmark:
    def __init__(self, data: Path, work: Path) -> None:
        work.mkdir(parents=True, exist_ok=True)
        source, target = (
            [line.lower() for name in (f"test.{code}", f"train.{code}.xz") for line in read_text(data / name).lines]
            for code in ("en", "fr")
        )
        self.pairs = write_lines(work / "pairs", [f"{s} ||| {t}" for s, t in zip(source, target, strict=True)])
        self.gold = read_text(data / "test.gold").lines
        self.lengths = Bitext.read(source[: len(self.gold)], target[: len(self.gold)]).lengths

    def read(self, path: Path) -> Ragged:
        return parse_links(Text(str(path), read_text(path).lines[: len(self.gold)]), self.lengths)

    def error_rate(self, links: Ragged, rows: Array) -> float:
        gold = read_gold([self.gold[row] for row in rows], [side[rows] for side in self.lengths], base=1)
        return score_links(links.take(rows), gold).aer

    def report(self, name: str, links: Ragged, seconds: float) -> None:
        rows = np.arange(len(self.gold))
        rates = [self.error_rate(links, part) for part in (rows, rows[:N_TUNING_PAIRS], rows[N_TUNING_PAIRS:])]
        print(f"| {name} |", *(f"{figure:.1f} |" for figure in (*rates, seconds)), flush=True)

    def report_directions(self, name: str, forward: Path, reverse: Path, seconds: float) -> None:
        for heuristic in ("intersection", "grow-diag-final-and"):
            self.report(f"{name}, {heuristic}", symmetrize(self.read(forward), self.read(reverse), heuristic), seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the hansards folder")
    parser.add_argument("--work", type=Path, required=True, help="a folder for scratch files")
    parser.add_argument("--eflomal", type=Path, help="the eflomal-align program")
    parser.add_argument("--fast-align", type=Path, help="the fast_align program")
    arguments = parser.parse_args()
    benchmark = Benchmark(arguments.data, arguments.work)
    links, forward, reverse = (arguments.work / name for name in ("links", "forward", "reverse"))
    print("| Aligner | AER | First 100 | The rest | CPU seconds |\n|---|---|---|---|---|")
    for name, options in (("csmt", []), ("csmt, grow-diag-final-and", ["--symmetrization", "grow-diag-final-and"])):
        seconds = cpu_seconds([sys.executable, "-m", "csmt", "align", "--pairs", benchmark.pairs, *options], links)
        benchmark.report(name, benchmark.read(links), seconds)
    if arguments.eflomal:
        command = [arguments.eflomal, "--overwrite", "-i", benchmark.pairs, "-f", forward, "-r", reverse]
        benchmark.report_directions("eflomal", forward, reverse, cpu_seconds(command, links))
    if arguments.fast_align:
        command = [arguments.fast_align, "-i", benchmark.pairs, "-d", "-o", "-v"]
        seconds = cpu_seconds(command, forward) + cpu_seconds([*command, "-r"], reverse)
        benchmark.report_directions("fast_align", forward, reverse, seconds)


if __name__ == "__main__":
    main()
