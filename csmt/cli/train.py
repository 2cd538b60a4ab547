"""Train and tune a model on parallel text. Settings left out are chosen from the preset and the languages.

examples:
  csmt train --source train.tr --target train.en --source-lang tr --target-lang en --out model
  csmt train --pairs memory.tmx --pairs terms.csv --source-lang en --target-lang sw --monolingual news.sw --out model
"""

import argparse
import re
from pathlib import Path
from typing import Any

from csmt.pipeline.recipe import SETTING_TYPES, SETTINGS, flag
from csmt.pipeline.training import train

_FILES: dict[str, Any] = {"action": "extend", "nargs": "+", "type": Path, "metavar": "FILE"}


def add_corpus(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--source", **_FILES, help="a sentence a line; repeat with --target for several corpora")
    parser.add_argument("--target", **_FILES, help="its translations; several for one source are its references")
    parser.add_argument("--pairs", **_FILES, default=[], help="sentence pairs as TSV, CSV or TMX; may be repeated")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus(parser)
    parser.add_argument("--source-lang", required=True, metavar="CODE", help="such as tr, ar or en")
    parser.add_argument("--target-lang", required=True, metavar="CODE")
    parser.add_argument("--out", required=True, metavar="MODEL", help="the folder to write")
    parser.add_argument("--dev-source", metavar="FILE", help="sentences to tune on (default: some are held out)")
    parser.add_argument("--dev-target", **_FILES, help="their translations; repeat for more references")
    parser.add_argument("--monolingual", **_FILES, help="more target text, for the language models")
    parser.add_argument("--alignments", metavar="FILE", help="your own `0-0 1-2` word links; implies --tokenized")
    parser.add_argument("--longest-references", type=int, metavar="K", help="train on the K longest references only")
    parser.add_argument("--threads", type=int, metavar="N", help="default: one a core")
    parser.add_argument("--memory", type=_size, metavar="SIZE", help="a bound on memory, such as 4G or 800M")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="train on a Dask cluster whose workers share --out")
    add_settings(parser.add_argument_group("settings"), list(SETTINGS))


def add_settings(parser: argparse._ActionsContainer, names: list[str]) -> None:
    for name in names:
        kind, (help, choices) = SETTING_TYPES[name], SETTINGS[name].metadata.values()
        if kind is bool:
            parser.add_argument(flag(name), action=argparse.BooleanOptionalAction, help=help)
        elif kind is int:
            parser.add_argument(flag(name), type=int, metavar="N", help=f"{help} (usually {SETTINGS[name].default})")
        else:
            metavar = "|".join(choices) if choices else "NAME" if kind is str else "FILE"
            parser.add_argument(flag(name), metavar=metavar, help=help)


def run(arguments: argparse.Namespace) -> None:
    train(**vars(arguments))


def _size(text: str) -> int:
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?) ?([MGT])i?B?", text, re.IGNORECASE)):
        raise argparse.ArgumentTypeError(f"expected a size such as 4G or 800M, not {text!r}")
    return max(int(float(found[1]) * 1024 ** (2 + "MGT".index(found[2].upper()))), 1)
