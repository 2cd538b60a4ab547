"""Trains and tunes Moses' standard phrase-based or hierarchical system, as the peer of the benchmarks."""

import argparse
import shutil
import subprocess
import time
from pathlib import Path
from shlex import quote

from corpora import Corpus, unpack, write_lines

from csmt.text.language import Language
from csmt.text.reading import read_text

HIERARCHICAL = "-hierarchical -glue-grammar"


def add_peer_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpora", nargs="+", help="names such as ar-en or tr-en-20k")
    parser.add_argument("--data", type=Path, required=True, help="holds a folder for each language pair")
    parser.add_argument("--work", type=Path, required=True, help="for models and other output")
    parser.add_argument("--moses", type=Path, required=True, help="holds Moses' bin/ and scripts/")
    parser.add_argument("--aligners", type=Path, required=True, help="holds mgiza's programs, fast_align and atools")


def shell(command: str, folder: Path) -> None:
    with open(folder / "log", "a") as log:
        subprocess.run(["bash", "-eo", "pipefail", "-c", command], cwd=folder, stdout=log, stderr=log, check=True)


def tokenize_source(lines: list[str], code: str, moses: Path, out: Path) -> None:
    language = Language(code)
    write_lines(out.with_suffix(".raw"), [language.lower(language.normalize_source(line)) for line in lines])
    tokenizer = quote(str(moses / "scripts/tokenizer/tokenizer.perl"))
    shell(f"{tokenizer} -q -threads 2 -l {code} < {out.with_suffix('.raw').name} > {out.name}", out.parent)


def train_moses(
    corpus: Corpus, moses: Path, aligners: Path, hierarchical: bool = False, tunes: bool = True
) -> tuple[float, float]:
    """Leave a tuned model in the corpus' folder, as moses/tuned/moses.ini. Returns seconds to train and to tune."""
    folder = corpus.folder / ("moses-hierarchical" if hierarchical else "moses")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    programs, scripts, external = (quote(str(path.resolve())) for path in (moses / "bin", moses / "scripts", aligners))
    start = time.perf_counter()
    for part in ("train", "dev"):
        tokenize_source(read_text(corpus.file(part, corpus.source)).lines, corpus.source, moses, folder / f"{part}.f")
    align, kind = "", HIERARCHICAL if hierarchical else "-reordering msd-bidirectional-fe"
    if corpus.source == "fr":  # mgiza would take hours
        align = f"""mkdir model; paste clean.f clean.e | sed 's/\\t/ ||| /' > pairs
        {external}/fast_align -i pairs -d -o -v > forward; {external}/fast_align -i pairs -d -o -v -r > reverse
        {external}/atools -i forward -j reverse -c grow-diag-final-and > model/aligned.grow-diag-final-and"""
    shell(
        f"""for part in train dev; do
            {scripts}/tokenizer/tokenizer.perl -q -threads 2 -l {corpus.target} < ../$part.{corpus.target} > $part.tok
        done
        {scripts}/recaser/train-truecaser.perl --model casing --corpus train.tok
        for part in train dev; do {scripts}/recaser/truecase.perl --model casing < $part.tok > $part.e; done
        {scripts}/training/clean-corpus-n.perl train f e clean 1 80
        {programs}/lmplz -o 4 -S 2G -T . < train.e > lm.arpa; {programs}/build_binary lm.arpa lm.bin
        {align}
        {scripts}/training/train-model.perl -root-dir . -corpus clean -f f -e e -alignment grow-diag-final-and \\
            {kind} -score-options=--GoodTuring -lm "0:4:$PWD/lm.bin:8" -cores 2 -parallel \\
            -mgiza -mgiza-cpus 2 -external-bin-dir {external} -first-step {4 if align else 1}""",
        folder,
    )
    trained = time.perf_counter()
    if not tunes:
        return trained - start, 0
    shell(
        f"""{scripts}/training/mert-moses.pl "$PWD/dev.f" "$PWD/dev.e" {programs}/moses "$PWD/model/moses.ini" \\
            --mertdir {programs} --working-dir "$PWD/tuned" --batch-mira --return-best-dev --maximum-iterations 8 \\
            --decoder-flags '-threads 2 -v 0'""",
        folder,
    )
    return trained - start, time.perf_counter() - trained


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_peer_arguments(parser)
    parser.add_argument("--hierarchical", action="store_true")
    arguments = parser.parse_args()
    for name in arguments.corpora:
        corpus = unpack(name, arguments.data, arguments.work)
        seconds = train_moses(corpus, arguments.moses, arguments.aligners, arguments.hierarchical)
        print(f"{name}: trained in {seconds[0]:.1f} s, tuned in {seconds[1]:.1f} s", flush=True)
