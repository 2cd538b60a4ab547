"""Tune a model's weights, in place, on sentences that it was not trained on.

example:
  csmt tune model --source dev.tr --reference dev.en --metric chrf
"""

import argparse
from pathlib import Path

from csmt.cli.train import add_settings
from csmt.pipeline.tuning import tune
from csmt.progress import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model")
    parser.add_argument("--source", required=True, metavar="FILE")
    parser.add_argument(
        "--reference", dest="references", required=True, action="extend", nargs="+", type=Path, metavar="FILE"
    )
    parser.add_argument("--threads", type=int, metavar="N", help="default: one a core")
    add_settings(parser, ["metric", "optimizer", "rounds", "seed"])


def run(arguments: argparse.Namespace) -> None:
    score = tune(**{name: value for name, value in vars(arguments).items() if value is not None})
    say(f"tuned {arguments.model} to a score of {score:.2f}")
