"""Tune `csmt combine` on the first lines of a set and score the rest, in cased sacreBLEU.

A set is a folder with `reference` and `systems/*`. Flags that this script does not know go to `csmt combine`.

    python tools/benchmark_combination.py DATA/wmt10-de-en DATA/wmt14-de-en
    python tools/benchmark_combination.py DATA/wmt10-de-en --untuned --method mbr
    python tools/benchmark_combination.py DATA/wmt10-de-en --folds 2    # within the tuning lines, to choose a design
    python tools/benchmark_combination.py DATA/wmt10-de-en --speed      # against sacreBLEU's TER on the same files
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import sacrebleu

from csmt.text.reading import read_text

N_TUNING_LINES = 500


def timed(module: str, *arguments: object) -> tuple[str, float, float]:
    """What a command prints, with its wall and CPU seconds."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run([sys.executable, "-m", module, *map(str, arguments)], check=True, stdout=subprocess.PIPE)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return done.stdout.decode(), wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def write_part(data: Path, rows: Sequence[int], folder: Path) -> list[Path]:
    """Copy some lines of a set. Returns the files of its systems."""
    (folder / "systems").mkdir(parents=True)
    for path in [data / "reference", *data.glob("systems/*")]:
        lines = read_text(path).lines
        (folder / path.relative_to(data)).write_text("".join(lines[row] + "\n" for row in rows), encoding="utf-8")
    return sorted(folder.glob("systems/*"))


def combine(data: Path, tuning: list[int], test: list[int], flags: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if tuning:
            write_part(data, tuning, scratch / "dev")
            flags = [*flags, "--tune", f"{scratch}/dev/systems", "--tune-reference", f"{scratch}/dev/reference"]
        output, wall, cpu = timed("csmt", "combine", *write_part(data, test, scratch / "test"), *flags)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"{data.name}: {len(tuning)} tuned + {len(test)} lines in {wall:.1f} s ({cpu:.1f} s CPU), peak {peak:.0f} MB")
    return output.split("\n")[:-1]


def report_quality(data: Path, arguments: argparse.Namespace, flags: list[str]) -> None:
    reference, first = read_text(data / "reference").lines, list(range(N_TUNING_LINES))
    tests = [part.tolist() for part in np.array_split(first, arguments.folds)] if arguments.folds else []
    tests = tests or [list(range(N_TUNING_LINES, len(reference)))]
    combined, rows = [], [row for test in tests for row in test]
    for test in tests:
        combined += combine(data, [] if arguments.untuned else sorted(set(first) - set(test)), test, flags)
    bleu = sacrebleu.BLEU(force=True, references=[[reference[row] for row in rows]])
    singles = [read_text(path).lines for path in data.glob("systems/*")]
    best = max(bleu.corpus_score([lines[row] for row in rows], None).score for lines in singles)
    print(f"{data.name}: best single {best:.2f}, combined {bleu.corpus_score(combined, None)}")


def report_speed(data: Path, flags: list[str]) -> None:
    combine(data, [], list(range(len(read_text(data / "reference").lines))), flags)
    _, wall, cpu = timed("sacrebleu", data / "reference", "-m", "ter", "-i", *sorted(data.glob("systems/*")))
    print(f"{data.name}: sacreBLEU's TER in {wall:.1f} s ({cpu:.1f} s CPU)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--untuned", action="store_true")
    parser.add_argument("--folds", type=int, default=0)
    parser.add_argument("--speed", action="store_true")
    arguments, flags = parser.parse_known_args()
    for data in arguments.sets:
        if arguments.speed:
            report_speed(data, flags)
        else:
            report_quality(data, arguments, flags)


if __name__ == "__main__":
    main()
