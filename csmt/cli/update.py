"""Add corrected pairs to a model, in seconds. They come back verbatim, and their phrases help other sentences.

examples:
  csmt update model --pairs corrections.tmx
  csmt update model --source fixed.tr --target fixed.en
"""

import argparse

from csmt.cli.train import add_corpus
from csmt.pipeline.update import update


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model")
    add_corpus(parser)


def run(arguments: argparse.Namespace) -> None:
    update(**vars(arguments))
