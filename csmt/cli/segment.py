"""Split the words of standard input, as a model with this segmenter would. A + marks where a word was cut.

examples:
  csmt segment --lang tr --train train.tr < text.tr
  csmt segment --lang ar --segmenter crf --train train.ar --treebank gold.conllu < text.ar
  csmt segment --model model < text.tr
"""

import argparse
import sys
from pathlib import Path

from csmt.cli.train import add_settings
from csmt.errors import CsmtError
from csmt.pipeline.splitter import Splitter
from csmt.text.reading import read_blocks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    origin = parser.add_mutually_exclusive_group(required=True)
    origin.add_argument("--lang", metavar="CODE", help="such as tr or ar")
    origin.add_argument("--model", help="use the segmenter of this model")
    parser.add_argument(
        "--train", dest="text", action="extend", nargs="+", type=Path, metavar="TEXT", help="raw text to learn from"
    )
    parser.add_argument("--tags", action="store_true", help="name Turkish suffixes as a model does: +Pl for +ler")
    add_settings(parser, ["segmenter", "treebank", "policy", "normalize_arabic", "buckwalter"])


def run(arguments: argparse.Namespace) -> None:
    settings = {name: value for name, value in vars(arguments).items() if value is not None}
    tags = settings.pop("tags")
    if model := settings.pop("model", None):
        if settings:
            raise CsmtError("--model holds a trained segmenter, so it takes no other option")
        splitter = Splitter.of_model(model)
    else:
        splitter = Splitter.train(**settings)
    for _, block in read_blocks("-"):
        sys.stdout.write("".join(" ".join(splitter.split(line, tags)) + "\n" for line in block.split("\n")))
        sys.stdout.flush()
