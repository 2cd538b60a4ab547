"""Train on the bundled phrasebook, whose sentences are model-written, and translate some that are not in it.

example:
  csmt demo --out demo-models    keep the models, to try with csmt-decode
"""

import argparse
import tempfile
from pathlib import Path

import csmt
from csmt.text.reading import read_text

DATA = Path(csmt.__file__).parent / "data"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="keep the models here, as tr-en and ar-en")


def run(arguments: argparse.Namespace) -> None:
    book, unseen = read_columns("phrasebook.tsv"), read_columns("unseen.tsv")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        for code, language in [("tr", "Turkish"), ("ar", "Arabic")]:
            print(f"{language} to English, trained on {len(book[code])} model-written sentences:", flush=True)
            out = (arguments.out or Path(scratch)) / f"{code}-en"
            csmt.train(source=book[code], target=book["en"], source_lang=code, target_lang="en", out=out, verbose=False)
            for line, translation in zip(unseen[code], csmt.Translator(out).translate_batch(unseen[code]), strict=True):
                print(f"  {line}\n    {translation.text}")


def read_columns(name: str) -> dict[str, list[str]]:
    rows = [line.split("\t") for line in read_text(DATA / name).lines]
    return {header: cells for header, *cells in zip(*rows, strict=True)}
